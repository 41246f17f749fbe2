"""Read bags from files, and save and load fitted learners."""

"""Bag files and learner files."""

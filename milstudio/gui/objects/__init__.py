"""Counting: correct the objects of a photo, review those that were found, and total them."""

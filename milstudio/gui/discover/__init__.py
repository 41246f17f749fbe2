"""Piles before any label, offers of new classes, and the map of a collection."""

"""Piles, new classes, good photos alone, and promises."""

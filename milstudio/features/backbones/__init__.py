"""The networks that embed pictures and texts, and their weights."""

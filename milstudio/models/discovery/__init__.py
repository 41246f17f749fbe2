"""What a whole collection shows without labels: its piles, its map, and groups that fit no class."""

"""Save a photo model, and open it again."""

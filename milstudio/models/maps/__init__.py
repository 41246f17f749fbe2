"""Draw where in a photo a class is."""

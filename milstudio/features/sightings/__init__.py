"""Find what a fixed camera's frame shows that its other frames do not."""

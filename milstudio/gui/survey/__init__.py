"""What the window adds for fixed cameras and clips."""

"""Read video clips: their containers here, and their frames by way of a child process."""

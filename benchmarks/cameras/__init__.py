"""New cameras, empty bursts and clips."""

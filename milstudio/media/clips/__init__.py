"""Clips: their containers, and their frames by way of a child process."""

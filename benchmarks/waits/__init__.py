"""What a user waits for in large collections."""

"""Keep the probabilities of many photos, and turn them into decisions."""

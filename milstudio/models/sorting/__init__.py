"""The scorers that judge a photo, and the stack that weighs them."""

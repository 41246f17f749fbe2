"""The controls and notes for words: the setting by which class names sort photos and texts search them."""

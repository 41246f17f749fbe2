"""Tell which photos belong together: the frames of a burst, and the copies of a picture."""

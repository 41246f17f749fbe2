"""The pixels of single objects: read a picture in tiles at their scale, and trace their outlines."""

"""Read other tools' structured files, and our own exports, as lists of photos with classes and objects."""

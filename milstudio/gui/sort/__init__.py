"""The Sort view, in which photos are browsed and labelled: the classes, the grid and the open photo."""

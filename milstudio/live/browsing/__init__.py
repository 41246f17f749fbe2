"""Which photos the grid shows, in what order, and under which headings."""

"""Read labels from tables, subfolders and other tools, and merge them into a project."""

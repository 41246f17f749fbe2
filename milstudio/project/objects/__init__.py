"""The things in photos: their records, their edits, and the files of other tools that list them."""

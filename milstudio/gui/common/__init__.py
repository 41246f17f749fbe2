"""What all views share: their state, thumbnails, widgets, painting and wording."""

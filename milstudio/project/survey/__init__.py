"""What a project knows of its fixed cameras: their sites, clocks and places, and the counts of visits."""

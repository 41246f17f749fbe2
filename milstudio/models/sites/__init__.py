"""Fixed cameras: which folders are their sites, what each frame is compared with, and visits."""

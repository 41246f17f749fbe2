"""The commands in the menus: import, export, model files and settings."""

"""The application: its window, menus, status bar and start."""

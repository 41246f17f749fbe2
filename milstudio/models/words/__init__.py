"""Match class names and other texts with photos."""

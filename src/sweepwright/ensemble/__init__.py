"""What to keep from a sweep, and how good it is."""

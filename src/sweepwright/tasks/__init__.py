"""What each task adds to the shared runner."""

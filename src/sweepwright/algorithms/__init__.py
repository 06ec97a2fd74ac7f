"""Algorithm families. To add one, write its file and list its record in `registry.py`."""

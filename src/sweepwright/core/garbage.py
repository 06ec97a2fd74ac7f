"""Tunes the garbage collector, in processes that are this package's own."""

import gc

# By default it runs every few hundred objects, and takes a fifth of the libraries' import time.
OBJECTS_BETWEEN_COLLECTIONS = 50_000


def collect_rarely() -> None:
    """Makes the garbage collector run less often in this process."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)

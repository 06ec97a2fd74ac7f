"""This package's own code, for an export that must run where it is not installed."""

from collections.abc import Iterator
from importlib import resources
from importlib.resources.abc import Traversable


def package_files() -> Iterator[tuple[str, bytes]]:
    """Each file's path from the package's parent, and its content."""
    return _files(resources.files("sweepwright"), "sweepwright")


def _files(folder: Traversable, prefix: str) -> Iterator[tuple[str, bytes]]:
    """Not by path, since this package may itself be running from such an archive."""
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.is_file():
            yield f"{prefix}/{entry.name}", entry.read_bytes()
        elif entry.name != "__pycache__":
            yield from _files(entry, f"{prefix}/{entry.name}")

"""Opens a file that may be compressed."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from pandas.io.common import get_handle

from sweepwright.core.errors import InputError, listed


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    """Opens a file for reading bytes, decompressing it according to its ending.

    A zip file must hold one table, beside what macOS adds.
    """
    if path.suffix.lower() != ".zip":
        with get_handle(path, "rb", compression="infer", is_text=False) as opened:
            yield opened.handle
        return
    with zipfile.ZipFile(path) as archive:
        names = [
            member.filename
            for member in archive.infolist()
            if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
        ]
        if len(names) != 1:
            raise InputError(
                f"{path} holds {len(names)} files ({listed(names)}), not one. Unpack the table."
            )
        with archive.open(names[0]) as file:
            yield file

"""Sends what a function prints to the files of its trial."""

import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from sweepwright.tasks.custom.objective import STDERR, STDOUT

_THREADS = threading.local()


@contextmanager
def captured(folder: Path, whole_process: bool) -> Iterator[None]:
    """A worker of ours redirects its `whole_process`, with its libraries and its children.

    A Dask worker may run other jobs beside this one, so there only this thread's prints move.
    """
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="default"))
        for stream, name in (("stdout", STDOUT), ("stderr", STDERR)):
            file = (folder / name).open("a", 1, "utf-8", "backslashreplace")
            redirect = _process_redirected if whole_process else _thread_redirected
            stack.enter_context(redirect(stream, stack.enter_context(file)))
        yield


@contextmanager
def _process_redirected(stream: str, file: IO[str]) -> Iterator[None]:
    # The stream object stays, since a logger that the code sets up keeps it between trials.
    original = getattr(sys, f"__{stream}__")
    original.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    saved = os.dup(original.fileno())
    os.dup2(file.fileno(), original.fileno())
    try:
        yield
    finally:
        original.flush()
        os.dup2(saved, original.fileno())
        os.close(saved)


@contextmanager
def _thread_redirected(stream: str, file: IO[str]) -> Iterator[None]:
    if not isinstance(current := getattr(sys, stream), _ByThread):
        setattr(sys, stream, _ByThread(stream, current))
    setattr(_THREADS, stream, file)
    try:
        yield
    finally:
        delattr(_THREADS, stream)


class _ByThread:
    def __init__(self, stream: str, usual: IO[str]) -> None:
        self._stream, self._usual = stream, usual

    def __getattr__(self, name: str) -> Any:
        return getattr(getattr(_THREADS, self._stream, self._usual), name)

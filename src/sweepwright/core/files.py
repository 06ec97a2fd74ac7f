"""Writes files and folders whole or not at all."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sweepwright.core.errors import InputError

DRAFT_PREFIX = ".draft-"


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """Yields a place to write a file or folder, which becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=DRAFT_PREFIX, dir=path.parent))
    try:
        draft = scratch / path.name
        yield draft
        if draft.is_file():
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
        elif path.exists():
            if path.is_dir():
                copy_extras(path, draft)
            path.replace(scratch / f"{path.name}.old")
        draft.replace(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def copy_extras(old: Path, new: Path) -> None:
    """Copies what only `old` holds, so that a rewritten folder keeps its user's own files."""
    for extra in old.iterdir():
        copy = new / extra.name
        if not copy.exists():
            if extra.is_dir() and not extra.is_symlink():
                shutil.copytree(extra, copy, symlinks=True)
            else:
                shutil.copy2(extra, copy, follow_symlinks=False)


def write_text(path: Path, text: str) -> None:
    """Writes a UTF-8 file whole or not at all."""
    with drafted(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Any) -> None:
    """Writes indented JSON whole or not at all."""
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def read_json(path: Path, fix: str = "Restore it from a copy.") -> Any:
    """The content of a JSON file. If it is damaged, the `InputError` advises `fix`."""
    with reading(path, fix):
        return json.loads(path.read_text(encoding="utf-8"))


@contextmanager
def reading(path: Path, fix: str) -> Iterator[None]:
    """Turns a failure to parse one of our files into an `InputError` that advises `fix`."""
    try:
        yield
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is damaged. {fix}") from error


def refuse_existing(path: Path, force: bool) -> None:
    """Raises `InputError` if `path` exists, unless `force` allows replacing it."""
    if path.exists() and not force:
        raise InputError(f"{path} already exists. Choose another --out, or add --force.")


def end_of(path: Path, most_bytes: int) -> str:
    """The last part of a log, as text."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - most_bytes))
        return file.read().decode(errors="replace")


def is_stream(source: object) -> bool:
    """Whether a table's source is standard input or a database's URL, and so no path."""
    return isinstance(source, str) and (source == "-" or bool(re.match(r"[\w+]{2,}://", source)))

"""Where a command's table of answers goes."""

import shutil
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from sweepwright.core.errors import InputError
from sweepwright.core.files import drafted, is_stream, refuse_existing


def refuse_as_output(
    out: Path | None, force: bool, inputs: Mapping[str, str | Path | None]
) -> None:
    """Raises `InputError` unless `out` may be written, which none of the `inputs` may."""
    if out is None or not out.exists():
        return
    for what, source in inputs.items():
        if source and not is_stream(source) and Path(source).exists() and _holds(Path(source), out):
            raise InputError(f"{out} is {what}, which would be lost. Choose another --out.")
    refuse_existing(out, force)
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name a file in --out.")


def write_answers(chunks: Iterable[Any], out: Path | None) -> None:
    """Writes frames to `out`, or as CSV to standard output, whole or not at all."""
    from sweepwright.export.tables import write_table

    if out is not None:
        with drafted(out) as draft:
            write_table(chunks, draft)
        return
    with tempfile.TemporaryDirectory() as folder:
        whole = Path(folder) / "predictions.csv"
        write_table(chunks, whole)
        with whole.open("rb") as written:
            shutil.copyfileobj(written, sys.stdout.buffer)


def _holds(source: Path, out: Path) -> bool:
    """Whether `out` is that file, or a part of that Parquet folder, run or exported folder."""
    from sweepwright.data.files import parts_of
    from sweepwright.store.run import RunFolder

    if (source / "MLmodel").exists():
        return out.resolve().is_relative_to(source.resolve())
    run = RunFolder(source)
    return run.owns(out) if run.state_file.exists() else any(map(out.samefile, parts_of(source)))

"""Writes predictions for a file, chunk by chunk, so that memory does not grow with the file."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.io.common import get_handle

from sweepwright.config.pipeline import Reading
from sweepwright.core.errors import CellError, InputError
from sweepwright.data.cells import as_text, find_column
from sweepwright.data.files import WORKBOOKS
from sweepwright.models.base import Model
from sweepwright.tasks.assessment import open_for

# A spreadsheet would run these. A signed number or a signed word is only shown.
_FORMULA = re.compile(r"[=@\t\r].|[+-](?![\w .,]*$|[0-9.]+[eE][+-]?[0-9]+$)", re.DOTALL)


def predictions(
    model: Model,
    path: Path,
    reading: Reading,
    keep: list[str],
    interval: float | None,
    tell: Callable[[str], None],
) -> Iterator[pd.DataFrame]:
    file = open_for(model.schema, path, reading, tuple(keep))
    done, novelty = 0, np.zeros(len(model.schema.columns), dtype=int)
    for chunk in file.chunks():
        try:
            rows = model.schema.encode(
                model.schema.select(model.named(chunk, file.notation)), file.notation
            )
            answers = model.answer(rows, interval)
        except CellError as error:
            raise CellError(error.column, error.row + done, error.problem) from None
        names = [find_column(name, chunk.columns, "--keep") for name in keep]
        if clash := answers.keys() & set(names):
            raise InputError(
                f"--keep names {clash.pop()!r}, which is an output too. Rename that column."
            )
        kept = {name: _kept(chunk[name]) for name in names}
        done, novelty = done + len(rows), novelty + model.schema.novelty(rows)
        yield pd.DataFrame(kept | answers)
    if not done:
        raise InputError(f"{path} has no rows of data. Add rows below the header.")
    for note in model.novelty_notes(novelty, done):
        tell(note)


def write_table(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    """Parquet, JSON Lines, TSV or CSV, by the file's ending."""
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    if suffixes & WORKBOOKS:
        raise InputError(
            "Predictions are written as CSV, TSV, Parquet or JSON Lines. Name a .csv file, "
            "which Excel opens."
        )
    if ".parquet" in suffixes:
        return _write_parquet(chunks, path)
    with get_handle(path, "w", encoding="utf-8", compression="infer") as opened:
        for place, chunk in enumerate(chunks):
            if suffixes & {".jsonl", ".ndjson"}:
                chunk.to_json(
                    opened.handle,
                    orient="records",
                    lines=True,
                    double_precision=15,
                    force_ascii=False,
                )
            else:
                separator = "\t" if ".tsv" in suffixes else ","
                _defused(chunk).to_csv(
                    opened.handle, sep=separator, header=not place, index=False, lineterminator="\n"
                )


def _write_parquet(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    from pyarrow import Table, parquet

    tables = (Table.from_pandas(chunk, preserve_index=False) for chunk in chunks)
    first = next(tables)
    with parquet.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table.cast(first.schema))


def _kept(column: pd.Series) -> Any:
    return pd.array([as_text(cell) for cell in column.tolist()], dtype="str")


def _defused(chunk: pd.DataFrame) -> pd.DataFrame:
    def as_shown(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    texts = [name for name, column in chunk.items() if column.dtype.kind == "O"]
    chunk[texts] = chunk[texts].map(as_shown)
    return chunk.rename(columns=as_shown)

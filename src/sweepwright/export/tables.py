"""Writes a table chunk by chunk, so that memory does not grow with the file."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.io.common import get_handle

from sweepwright.core.errors import InputError
from sweepwright.data import workbooks
from sweepwright.data.cells import as_text, distinct

# A spreadsheet would run these. A signed number or a signed word is only shown.
_FORMULA = re.compile(r"[=@\t\r].|[+-](?![\w .,]*$|[0-9.]+[eE][+-]?[0-9]+$)", re.DOTALL)


def write_table(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    """Writes the chunks as Parquet, JSON, JSON Lines, TSV or CSV, by the file's ending."""
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    if suffixes & workbooks.ENDINGS:
        raise InputError(
            "Predictions are written as CSV, TSV, Parquet, JSON or JSON Lines. Name a .csv file, "
            "which Excel opens."
        )
    if suffixes & {".parquet", ".pq"}:
        return _write_parquet(chunks, path)
    with get_handle(path, "w", encoding="utf-8", compression="infer") as opened:
        records = (record for chunk in chunks for record in _records(chunk))
        if suffixes & {".jsonl", ".ndjson"}:
            opened.handle.writelines(f"{record}\n" for record in records)
        elif ".json" in suffixes and not suffixes & {".csv", ".tsv"}:
            lines = (f"{',' if index else '['}\n{record}" for index, record in enumerate(records))
            opened.handle.writelines(lines)
            opened.handle.write("\n]\n")
        else:
            separator = "\t" if ".tsv" in suffixes else ","
            for index, chunk in enumerate(chunks):
                _write_separated(chunk, opened.handle, separator, header=index == 0)


def _records(chunk: pd.DataFrame) -> Iterator[str]:
    """Python writes every digit of a number, which pandas does not."""

    def plain(cell: Any) -> Any:
        return cell.tolist() if isinstance(cell, np.ndarray | np.generic) else as_text(cell)

    encoder = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=plain)
    cells = chunk.astype(object).where(chunk.notna(), None)
    names = chunk.columns.tolist()
    return (encoder.encode(dict(zip(names, row, strict=True))) for row in cells.to_numpy().tolist())


def _write_parquet(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    from pyarrow import Table, parquet

    def table_of(chunk: pd.DataFrame) -> Table:
        # Cells from JSON or a sheet share no type, and a later chunk's may differ.
        mixed = [name for name, column in chunk.items() if column.dtype == object]
        chunk[mixed] = chunk[mixed].map(as_text, na_action="ignore").astype("str")
        return Table.from_pandas(chunk, preserve_index=False).replace_schema_metadata()

    tables = map(table_of, chunks)
    first = next(tables)
    with parquet.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table.cast(first.schema))


def _write_separated(chunk: pd.DataFrame, file: Any, separator: str, header: bool) -> None:
    def as_shown(cell: Any) -> str:
        is_formula = isinstance(cell, str) and _FORMULA.match(cell)
        return f"'{cell}" if is_formula else as_text(cell)

    shown, has_return = {}, False
    for name, column in chunk.items():
        if column.dtype.kind in "OUM":
            codes, values = distinct(column)
            texts = [as_shown(value) for value in values]
            column = np.array(texts, dtype=object)[codes]
            has_return = has_return or "\r" in "".join(texts)
        shown[as_shown(name)] = column
    # Left to itself, the writer quotes a line feed but not a carriage return.
    quoting = csv.QUOTE_NONNUMERIC if has_return else csv.QUOTE_MINIMAL
    pd.DataFrame(shown).to_csv(
        file, sep=separator, header=header, index=False, lineterminator="\n", quoting=quoting
    )

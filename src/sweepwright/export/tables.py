"""Writes predictions for a file, chunk by chunk, so that memory does not grow with the file."""

import csv
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.io.common import get_handle

from sweepwright.config.pipeline import Reading
from sweepwright.core.errors import CellError, InputError
from sweepwright.data import tidy, workbooks
from sweepwright.data.cells import as_text, distinct, find_column
from sweepwright.data.files import TableFile, chunk_rows
from sweepwright.data.schema import stray_notes
from sweepwright.data.tables import unique_names
from sweepwright.models.base import Model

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
    """Yields frames of predictions, with one answer for each row, whatever it looks like.

    Parameters
    ----------
    keep : the input columns to copy beside the answers.
    interval : the level of the prediction interval, if one is wanted.
    tell : is given each note on what was guessed, after the last frame.
    """
    schema = model.schema
    file = TableFile(path, reading, schema.expected())
    done, novelty, strays = 0, np.zeros(len(schema.columns), dtype=int), Counter[str]()
    skipped, doubted, empty, unanswered = list[str](), list[str](), 0, Counter[str]()
    for chunk in file.chunks():
        if chunk.doubt == tidy.HEADER:
            skipped += chunk.described()
            continue
        if chunk.doubt:
            doubted += chunk.described()
        empty += int(file.blank_rows(chunk.rows).sum())
        size = 1 if chunk.doubt else chunk_rows(len(schema.inputs) + len(model.output_names()))
        for start in range(0, len(chunk.rows), size):
            frame = model.named(chunk.rows[start : start + size], file.is_headerless)
            try:
                cells = schema.select(frame)
                rows = schema.encode(cells, file.parse_options, bool(chunk.doubt))
                answers = model.answer(rows, interval)
            except CellError as error:
                if not chunk.doubt:
                    raise CellError(error.column, error.row + done, error.problem) from None
                # A model that refuses some rows may have no answer for a total.
                answers = {name: np.full(1, np.nan) for name in model.output_names()}
            if not chunk.doubt:
                novelty += schema.novelty(rows)
                strays.update(rows.strays)
                unanswered.update(model.unanswered(rows, cells))
            done += len(frame)
            yield pd.DataFrame(_kept(frame, keep, answers) | answers)
    if not done:
        raise InputError(f"{path} has no rows of data. Add rows below the header.")
    notes = [finding.message for finding in file.findings]
    notes += model.unanswered_notes(unanswered, done)
    if skipped:
        notes.append(f"Not answered: {tidy.named_lines(skipped)}.")
    if doubted:
        notes.append(f"Answered like any row, although {tidy.named_lines(doubted)}.")
    if empty:
        notes.append(f"{empty:,} empty rows are answered too, so that the answers line up.")
    for note in [*notes, *stray_notes(strays), *model.novelty_notes(novelty, done)]:
        tell(note)


def whole_horizon(model: Any, interval: float | None, tell: Callable[[str], None]) -> pd.DataFrame:
    """A forecaster's horizon, with plain dates where no time has an hour."""
    frame = model.forecast(interval, tell)
    for name, column in frame.items():
        if column.dtype.kind == "M" and column.equals(column.dt.normalize()):
            frame[name] = column.astype("date32[pyarrow]")
    return frame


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


def _kept(frame: pd.DataFrame, keep: list[str], outputs: Iterable[str]) -> dict[str, pd.Series]:
    names = unique_names(frame.columns)[0] if keep else []
    found = [find_column(name, names, "--keep") for name in keep]
    if clash := set(outputs) & set(found):
        raise InputError(
            f"--keep names {clash.pop()!r}, which is an output too. Rename that column."
        )
    return {name: frame.iloc[:, names.index(name)].reset_index(drop=True) for name in found}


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

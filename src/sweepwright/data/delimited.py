"""Reads CSV and its relatives. Cells stay text, unless a whole column is plain decimals."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes
from pyarrow import csv as arrow_csv

from sweepwright.config.pipeline import Reading
from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError
from sweepwright.data.arrow_numbers import plain_numbers
from sweepwright.data.cells import FEW
from sweepwright.data.compression import open_bytes
from sweepwright.data.layout import HEAD_ROWS, Expected, Grid, Header, find_separator, split_rows
from sweepwright.data.limits import MAX_ROWS, check_size
from sweepwright.data.numbers import shown_marks
from sweepwright.data.parse_options import ENOUGH_VOTES, Votes

WESTERN = "cp1252"
# In order of preference, since nearly any UTF-8 is valid Windows-1252 too.
ENCODINGS = ["utf_8", "utf_16", WESTERN]
HEAD_BYTES = 2 * 2**20
HEAD_CELLS = 30_000
# Each column of each block has a fixed cost, so a wide table's blocks are longer.
BLOCK_CHARACTERS, CHARACTERS_A_COLUMN, MOST_BLOCK_CHARACTERS = 8 * 2**20, 20_000, 64 * 2**20
_DECIMAL = re.compile(r"-?[0-9]+(?:[.,][0-9]+)?(?:[eE][+-]?[0-9]+)?")
_PLAIN_MISSING = ["", "NA", "N/A", "nan", "NaN", "null", "NULL", "?"]


class NotPlainError(Exception):
    """A column that began as plain decimals holds something else."""


@dataclass(frozen=True)
class Decimals:
    """Columns to parse while the file is read, since their text would fill the memory.

    `samples` has their first cells, by column index.
    """

    mark: str = "."
    samples: dict[int, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Dialect:
    """How a delimited file is written, with its first rows as `grid`.

    In a `padded` file, the spaces after a separator are no part of the next cell.
    """

    encoding: str
    separator: str
    padded: bool
    grid: Grid

    def reader(self, lines: Iterable[str], strict: bool = False) -> Iterator[list[str]]:
        """A CSV reader of the lines in this dialect."""
        return csv.reader(
            lines, delimiter=self.separator, skipinitialspace=self.padded, strict=strict
        )


def sniff(path: Path, reading: Reading, expected: Expected | None) -> Dialect:
    """Detects the file's encoding, separator and padding, where `reading` does not set them."""
    with open_bytes(path) as file:
        head = telling = file.read(HEAD_BYTES)
        # Plain ASCII says nothing of the encoding.
        while not reading.encoding and telling.isascii() and b"\0" not in head[:4]:
            if not (block := file.read(HEAD_BYTES)):
                break
            telling = block
    encoding = reading.encoding or _encoding(telling, path)
    text = codecs.getincrementaldecoder(encoding)().decode(head).removeprefix("\ufeff")
    if "\0" in text.partition("\n")[0]:
        raise InputError(f"{path} is not text in {encoding}. Set data.encoding, or save it as CSV.")
    separator = reading.separator or find_separator(text, expected)
    width = max(map(len, split_rows(text, separator, 30)), default=1) or 1
    most = (reading.skip_rows or 0) + min(HEAD_ROWS, max(50, HEAD_CELLS // width))
    grid = split_rows(text, separator, most)
    if len(head) == HEAD_BYTES:
        grid = grid[:-1] or grid  # the head may end inside a row
    return Dialect(encoding, separator, _is_padded(text, separator), grid)


def refuse_too_many_rows(path: Path, width: int) -> None:
    """Raises `InputError` if the file has more lines than the row limit allows.

    Counts line ends, which is far quicker than parsing, in a file large enough to need it.
    """
    is_plain = path.suffix.lower() in (".csv", ".tsv", ".txt")
    if not is_plain or path.stat().st_size > width * MAX_ROWS:
        with open_bytes(path) as file:
            lines = 0
            while block := file.read(HEAD_BYTES):
                lines += block.count(b"\n")
                check_size(rows=lines - 100)


def find_decimals(
    dialect: Dialect, header: Header, mark: str | None, spelled: Collection[int]
) -> Decimals:
    """The columns whose first cells are decimals that show their decimal mark.

    Parameters
    ----------
    mark : the decimal mark, if the user set it.
    spelled : the indices of the columns that must stay text.
    """
    found: dict[str | None, dict[int, list[str]]] = {".": {}, ",": {}}
    body = [row for row in dialect.grid[header.first_row :] if len(row) >= len(header.names)]
    for index in set(range(len(header.names))) - set(spelled):
        cells = [row[index] for row in body if row[index] not in _PLAIN_MISSING]
        if all(map(_DECIMAL.fullmatch, cells)):
            votes = Votes.of(shown_marks(dict.fromkeys(cells[:FEW])), ENOUGH_VOTES)
            if votes.telling == ENOUGH_VOTES:
                found[votes.choice][index] = cells
    mark = mark or ("," if len(found[","]) > len(found["."]) else ".")
    return Decimals(mark, found[mark])


def read_chunks(
    path: Path, dialect: Dialect, header: Header, decimals: Decimals
) -> Iterator[pd.DataFrame]:
    """The rows below the header, indexed by their position in the file. Empty lines are no rows."""
    width = len(header.names)
    size = min(max(BLOCK_CHARACTERS, width * CHARACTERS_A_COLUMN), MOST_BLOCK_CHARACTERS)
    lengths = Counter(len(row) for row in dialect.grid[header.first_row :] if len(row) >= width)
    usual_length = max(lengths, key=lengths.__getitem__, default=width)
    with open_bytes(path) as binary, io.TextIOWrapper(binary, dialect.encoding, newline="") as file:
        if file.read(1) != "\ufeff":
            file.seek(0)
        done = answered = sum(1 for _ in islice(dialect.reader(file), header.first_row))
        while block := file.read(size) + file.readline():
            if (columns := read_regular(block, dialect, width, usual_length, decimals)) is not None:
                indices, count = np.arange(len(columns[0])), len(columns[0])
            else:
                columns, indices, count = read_any(block, file, dialect, width, done)
                for index in decimals.samples:
                    columns[index] = _parsed(columns[index], decimals.mark)
            arrays = {index: _in_pandas(column) for index, column in enumerate(columns)}
            frame = pd.DataFrame(arrays, index=indices + done, copy=False)
            frame.columns, done = pd.Index(header.names), done + count
            if width == 1 and len(frame):  # there, an empty line between rows is a missing value
                end = frame.index[-1] + 1
                frame = frame.reindex(range(answered, end))
                answered = end
            yield frame


def read_regular(
    block: str, dialect: Dialect, width: int, length: int, decimals: Decimals
) -> list[pa.Array] | None:
    """`read_any`'s columns, far quicker, if each line of the block is a row of `length` cells."""
    if block.startswith("\ufeff") or (dialect.padded and '"' in block):
        return None
    names = [str(index) for index in range(length)]
    # In Arrow's own memory: its threads abort the process if they free Python's during the exit.
    content = pa.scalar(block).as_buffer()
    piece = max(len(content) // 8, length * CHARACTERS_A_COLUMN // 2)
    try:
        table = arrow_csv.read_csv(
            content,
            arrow_csv.ReadOptions(column_names=names, block_size=piece),
            arrow_csv.ParseOptions(delimiter=dialect.separator, newlines_in_values='"' in block),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types={
                    name: pa.float64() if int(name) in decimals.samples else pa.string()
                    for name in names
                },
                null_values=_PLAIN_MISSING,
                decimal_point=decimals.mark,
            ),
        )
    except ValueError:
        return None
    lines = np.count_nonzero(np.frombuffer(content, np.uint8)[:-1] == ord("\n")) + 1
    if len(table) != lines or "\n" in str(table.columns[-1][-1].as_py()):
        return None
    columns = [_without_blanks(column, dialect.padded) for column in table.columns]
    is_whole = all(spare.null_count == lines for spare in columns[width:])
    return columns[:width] if is_whole else None


def read_any(
    block: str, rest: Iterator[str], dialect: Dialect, width: int, done: int
) -> tuple[list[pa.Array], Array, int]:
    """Parses any block: its columns, its rows' indices, and its row count with empty rows.

    Parameters
    ----------
    rest : the file's remaining lines, into which a quoted cell may run.
    width : the number of columns in the header.
    done : the number of rows before the block, for line numbers in errors.
    """
    lines, taken = io.StringIO(block, newline="").readlines(), list[str]()
    left, rows, indices = len(lines), [], []

    def noted() -> Iterator[str]:
        for line in chain(lines, rest):
            taken.append(line)
            yield line

    for index, row in enumerate(dialect.reader(noted())):
        if len(taken) > 1:
            _refuse_open_quote(taken, dialect, done + index + 1)
        if len(row) > width and any(cell.strip() for cell in row[width:]):
            raise InputError(
                f"Line {done + index + 1} has more cells than the header's {width}. Quote the "
                "cells that hold the separator, or set data.separator or data.skip_rows."
            )
        if len(row) > 1 or taken[0].strip() or (row and width == 1):
            rows.append(row if len(row) == width else (row + [""] * width)[:width])
            indices.append(index)
        left -= len(taken)
        taken.clear()
        if left <= 0:
            break
    by_column = list(zip(*rows, strict=True)) or [()] * width
    columns = [pa.array(cells, pa.string()) for cells in by_column]
    return [_without_blanks(column) for column in columns], np.array(indices, dtype=int), index + 1


def _without_blanks(column: pa.Array, is_padded: bool = False) -> pa.Array:
    if column.type != pa.string():
        if pc.any(pc.is_nan(column)).as_py():  # from a word that is not missing, such as -nan
            raise NotPlainError
        return column
    column = pc.utf8_ltrim(column, " ") if is_padded else column
    is_blank = pc.equal(column, "")
    return pc.if_else(is_blank, None, column) if pc.any(is_blank).as_py() else column


def _in_pandas(column: pa.Array) -> Any:
    # Numbers leave Arrow's memory, which would not be given back when their pieces are joined.
    is_text = column.type == pa.string()
    return pd.arrays.ArrowExtensionArray(column) if is_text else np.array(column.to_numpy(False))


def _parsed(texts: pa.Array, mark: str) -> pa.Array:
    numbers = plain_numbers(pa.chunked_array([texts]), mark)
    if not set(texts.filter(np.isnan(numbers)).drop_null().to_pylist()) <= set(_PLAIN_MISSING):
        raise NotPlainError
    return pa.array(numbers, from_pandas=True)


def _refuse_open_quote(lines: list[str], dialect: Dialect, number: int) -> None:
    """A stray quote would swallow the rows up to the next one."""
    try:
        next(dialect.reader(lines, strict=True))
    except csv.Error:
        raise InputError(
            f"Line {number} has a quote that is never closed. Close it, or double it."
        ) from None


def _is_padded(text: str, separator: str) -> bool:
    rows = list(islice(csv.reader(io.StringIO(text, newline=""), delimiter=separator), HEAD_ROWS))
    cells = [cell for row in rows for cell in row[1:] if cell]
    has_late_quote = any(cell[0] == " " and cell.lstrip(" ").startswith('"') for cell in cells)
    return has_late_quote or (bool(cells) and all(cell[0] == " " for cell in cells))


def _encoding(block: bytes, path: Path) -> str:
    # A block may begin or end inside a character; its whole lines do not.
    if len(block) == HEAD_BYTES and b"\0" not in block[:4]:
        lines = block[block.find(b"\n") + 1 : block.rfind(b"\n")]
        block = block if lines.isascii() else lines
    matches = from_bytes(block, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False)
    encoding = min((match.encoding for match in matches), key=ENCODINGS.index, default="utf_8")
    if encoding == WESTERN:
        # Any bytes decode as Windows-1252, but a Western word has some plain letters.
        words = set(re.findall(rb"[A-Za-z\x80-\xff]+", block))
        accented = [word for word in words if not word.isascii()]
        if 3 * sum(min(word) > 127 and len(set(word)) > 1 for word in accented) > len(accented):
            raise InputError(
                f"{path} is in neither UTF-8 nor a Western encoding. Save it as UTF-8, or add "
                "--set data.encoding=NAME: cp1251 (Cyrillic), gbk (Chinese), cp932 (Japanese), "
                "cp949 (Korean), cp1252 (Western) or another."
            )
    return encoding

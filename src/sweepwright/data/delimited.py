"""Reads CSV and its relatives, compressed or not."""

import codecs
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from charset_normalizer import from_bytes
from pandas.io.common import get_handle

from sweepwright.config.pipeline import Reading
from sweepwright.core.errors import InputError
from sweepwright.data.layout import Grid, Header, find_separator, split_rows
from sweepwright.data.limits import MAX_ROWS, check_size
from sweepwright.data.numbers import decimal_mark, is_code

# In order of preference, since nearly any UTF-8 is valid Windows-1252 too.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
HEAD_BYTES = 2 * 2**20
SAMPLE_CELLS = 30_000
_OVERFLOW = "\0overflow"
_NUMBER_GAPS = ["", "NA", "N/A", "nan", "NaN", "null", "NULL", "?"]
_LONG_ROW_FIX = "Quote the cells that hold the separator, or set data.separator or data.skip_rows."


@dataclass(frozen=True)
class Dialect:
    encoding: str
    separator: str
    grid: Grid


def sniff(path: Path, reading: Reading) -> Dialect:
    with get_handle(path, "rb", compression="infer", is_text=False) as opened:
        head = telling = opened.handle.read(HEAD_BYTES)
        # Plain ASCII says nothing of the encoding.
        while not reading.encoding and telling.isascii() and b"\0" not in telling:
            if not (block := opened.handle.read(HEAD_BYTES)):
                break
            telling = block
    encoding = reading.encoding or _encoding(telling)
    text = codecs.getincrementaldecoder(encoding)().decode(head).removeprefix("\ufeff")
    if "\0" in text:
        raise InputError(f"{path} is not text in {encoding}. Set data.encoding, or save it as CSV.")
    separator = reading.separator or find_separator(text)
    width = max(map(len, split_rows(text, separator, 30)), default=1)
    grid = split_rows(
        text, separator, (reading.skip_rows or 0) + max(50, SAMPLE_CELLS // (width or 1))
    )
    if len(head) == HEAD_BYTES:
        grid = grid[:-1] or grid  # the head may end inside a row
    return Dialect(encoding, separator, grid)


def refuse_too_many_rows(path: Path, width: int) -> None:
    """Counts line ends, which is far quicker than parsing, in a file large enough to need it."""
    is_plain = path.suffix.lower() in (".csv", ".tsv", ".txt")
    if not is_plain or path.stat().st_size > width * MAX_ROWS:
        with get_handle(path, "rb", compression="infer", is_text=False) as opened:
            lines = 0
            while block := opened.handle.read(HEAD_BYTES):
                lines += block.count(b"\n")
                check_size(rows=lines - 100)


def sampled_decimal(dialect: Dialect, header: Header) -> str | None:
    rows = dialect.grid[header.first_row :]
    return decimal_mark(pd.Series([cell for row in rows for cell in row], dtype="str"))


def read_chunks(
    path: Path,
    dialect: Dialect,
    header: Header,
    decimal: str | None,
    is_text: Callable[[str], bool],
    rows: int | None,
) -> Iterator[pd.DataFrame]:
    """Columns of plain numbers are parsed by pandas, and all others stay text."""
    body = dialect.grid[header.first_row :]
    spare = max([len(header.names), *map(len, body)]) - len(header.names) + 1
    overflow = [f"{_OVERFLOW}{place}" for place in range(spare)]
    samples = {
        name: [row[place] for row in body if place < len(row)]
        for place, name in enumerate(header.names)
    }
    plain = {n for n, cells in samples.items() if not is_text(n) and _are_plain(cells, decimal)}
    names = header.names + overflow
    # Text that repeats is parsed far quicker as a category.
    repeating = [
        name
        for name, cells in samples.items()
        if name not in plain and 4 * len(set(cells)) < len(body) > 500
    ]
    dtypes = {name: "str" for name in header.names if name not in plain} | dict.fromkeys(
        repeating, "category"
    )
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            pd.read_csv(
                path,
                sep=dialect.separator,
                encoding=codecs.lookup(dialect.encoding).name,
                decimal=decimal or ".",
                header=None,
                names=names,
                index_col=False,
                skiprows=header.first_row,
                skipinitialspace=True,
                dtype=dtypes,
                keep_default_na=False,
                na_values={name: _NUMBER_GAPS if name in plain else [""] for name in names},
                chunksize=rows or 100_000,
            ) as reader,
        ):
            for chunk in reader:
                if len(long := chunk.index[chunk[overflow].notna().any(axis=1)]):
                    raise _long_row(f"Line {long[0] + header.first_row + 1}", header)
                for name in repeating:
                    cells = chunk[name].array
                    chunk[name] = cells.categories.astype("str").array.take(
                        cells.codes, allow_fill=True
                    )
                yield chunk.drop(columns=overflow)
    except pd.errors.EmptyDataError:
        yield pd.DataFrame(columns=header.names)
    except pd.errors.ParserError as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise _long_row(f"Line {line[1]}", header) from error
        raise InputError(f"{path} has a quote that is never closed ({error}). Close it.") from error


def _encoding(block: bytes) -> str:
    # A block may begin or end inside a character; its whole lines do not.
    if len(block) == HEAD_BYTES and b"\0" not in block:
        lines = block[block.find(b"\n") + 1 : block.rfind(b"\n")]
        block = block if lines.isascii() else lines
    matches = from_bytes(block, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False)
    return min((match.encoding for match in matches), key=ENCODINGS.index, default="utf_8")


def _are_plain(cells: list[str], decimal: str | None) -> bool:
    fraction = rf"(?:{re.escape(decimal)}[0-9]*)?(?:[eE][+-]?[0-9]+)?" if decimal else ""
    number = re.compile(rf"-?[0-9]+{fraction}")
    present = [cell for cell in cells if cell not in _NUMBER_GAPS]
    return bool(present) and all(number.fullmatch(cell) and not is_code(cell) for cell in present)


def _long_row(where: str, header: Header) -> InputError:
    return InputError(
        f"{where} has more cells than the header's {len(header.names)}. {_LONG_ROW_FIX}"
    )

"""Finds a table's separator, header and column names among a file's first rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from sweepwright.config.pipeline import Reading
from sweepwright.core.errors import InputError
from sweepwright.data.cells import GAP_WORDS, name_key
from sweepwright.data.limits import cell_too_long, check_size

SEPARATORS = (";", "\t", "|", ",")
_VALUE = re.compile(r"[-+(]?[$€£]?[0-9.,]*[0-9][0-9.,:/ eE+-]*[%)€]?")
Grid = list[list[str]]


@dataclass(frozen=True)
class Header:
    names: list[str]
    unnamed: list[str]
    first_row: int
    present: bool


def split_rows(text: str, separator: str, most: int) -> Grid:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        return [[cell.strip() for cell in row] for row in islice(reader, most)]
    except csv.Error as error:
        raise cell_too_long(f"Line {reader.line_num}") from error


def find_separator(text: str) -> str:
    """The separator that gives the most rows of one width. A library's sniffer fails on titles."""
    if declared := re.match(r'"?sep=(.)', text):
        return declared[1]
    lines = text[:100_000].splitlines()[:50]
    is_one_name = len(lines) > 1 and "," not in lines[0]
    if is_one_name and all(re.fullmatch(r"-?[0-9]*(,[0-9]+)?", line) for line in lines[1:]):
        return ";"  # one column, with decimal commas

    def regularity(separator: str) -> tuple[float, bool]:
        try:
            widths = [len(row) for row in split_rows(text, separator, 100) if row]
        except InputError:
            return -1, False
        split = Counter(width for width in widths if width > 1)
        if sum(split.values()) * 3 < len(widths) or not split:
            return 0, separator == ","
        return (max(split.values()) + sum(split.values())) / len(widths), False

    return max(SEPARATORS, key=regularity)


def find_header(
    grid: Grid, reading: Reading, trained: Sequence[str] = (), bare: bool = False
) -> Header:
    """`trained` holds the training file's column names, and `bare` says that it had no header."""
    if not any(map(any, grid)):
        raise InputError("The file is empty. It needs a header row, and rows of data below it.")
    check_size(columns=max(map(len, grid)))
    start = _first_table_row(grid, trained) if reading.skip_rows is None else reading.skip_rows
    start = next((i for i in range(start, len(grid)) if any(grid[i])), len(grid))
    if start == len(grid):
        raise InputError(f"Nothing is left after data.skip_rows={reading.skip_rows}. Lower it.")
    top, body = grid[start], [row for row in grid[start + 1 :] if any(row)]
    present = reading.header
    if present is None:
        present = not bare or _shares_names(top, trained)
        if present and not _shares_names(top, trained) and _looks_like_data(top, body):
            if not reading.names:
                raise InputError(
                    f"The file seems to have no header: line {start + 1} looks like data. "
                    "Add --set "
                    "data.header=false, which names the columns column_1, column_2 and so on, or "
                    "--set data.header=true if that line does hold the names."
                )
            present = False
    given = list(top) if present else [""] * len(top)
    if reading.names:
        if len(reading.names) < max(i + 1 for i, cell in enumerate(top) if cell):
            raise InputError(f"data.names has {len(reading.names)} names for {len(top)} columns.")
        given = list(reading.names)
    names = [name or f"column_{place}" for place, name in enumerate(given, 1)]
    refuse_repeated(names, "Rename one, or name all columns in order with data.names.")
    unnamed = [n for n, cell in zip(names, given, strict=True) if not re.search(r"[^\s,;|]", cell)]
    has_units = present and start + 1 < len(grid) and _are_units(grid[start + 1], body[1:])
    return Header(names, unnamed if present else [], start + present + has_units, present)


def refuse_repeated(names: Sequence[str], fix: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            places = " and ".join([str(i) for i, n in enumerate(names, 1) if n == name][:2])
            raise InputError(f"Columns {places} are both named {name!r}. {fix}")


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _shares_names(row: list[str], trained: Sequence[str]) -> bool:
    shared = {name_key(cell) for cell in row if cell} & set(map(name_key, trained))
    return len(shared) * 2 > min(len(trained), max(_filled(row), 2)) > 0


def _first_table_row(grid: Grid, trained: Sequence[str]) -> int:
    rows = [(index, row) for index, row in enumerate(grid) if any(row)]
    for index, row in rows[:50] if trained else []:
        if _shares_names(row, trained):
            return index
    widths = sorted(_filled(row) for _, row in rows)
    width = widths[len(widths) * 3 // 4]
    # A header may leave its first cell blank, above a column of row names.
    wide = [
        (i, row) for i, row in rows if (_filled(row) + (not row[0] and bool(row[-1]))) * 2 > width
    ]
    for place, ((index, row), (next_index, next_row)) in enumerate(pairwise(wide[:50])):
        if _filled(row) >= _filled(next_row) or _holds_values(next_row):
            break
        above_values = any(_holds_values(below) for _, below in wide[place + 2 : place + 7])
        if not (above_values or next_index > index + 1):
            break
    else:
        index = wide[-1][0]
    # Rows far longer than their header leave it looking like a title.
    above = [i for i, row in rows if i == index - 1 and _filled(row) > 1 and not _holds_values(row)]
    return above[0] if above and _holds_values(grid[index]) else index


def _are_units(row: list[str], body: Grid) -> bool:
    """A row such as `, kg, $`: no value, and words only above columns of values."""
    words = [place for place, cell in enumerate(row) if cell.lower() not in GAP_WORDS]
    valued = {
        place for below in body[:20] for place, cell in enumerate(below) if _VALUE.fullmatch(cell)
    }
    return bool(words) and len(valued) > 1 and valued >= set(words) and not _holds_values(row)


def _holds_values(row: list[str]) -> bool:
    return any(_VALUE.fullmatch(cell) for cell in row)


def _looks_like_data(top: list[str], body: Grid) -> bool:
    values, new_words = [], 0
    for place, cell in enumerate(top):
        below = [row[place] for row in body[:200] if place < len(row)]
        below = [other for other in below if other.lower() not in GAP_WORDS]
        if not below or cell.lower() in GAP_WORDS:
            continue
        if sum(bool(_VALUE.fullmatch(other)) for other in below) * 2 > len(below):
            if not _VALUE.fullmatch(cell):
                return False
            values.append(cell)
        elif len(set(below)) * 4 < len(below) and cell not in below:
            new_words += 1
    # Names such as 0, 1, 2 or 2019, 2020 count up.
    counts_up = len(values) > 1 and all(value.isdigit() for value in values)
    counts_up = counts_up and all(int(b) - int(a) == 1 for a, b in pairwise(values))
    return bool(values) and not counts_up and new_words * 2 <= len(values) - 1

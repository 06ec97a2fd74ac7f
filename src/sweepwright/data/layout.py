"""Finds a table's separator, header and column names among a file's first rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, zip_longest
from typing import Any

from sweepwright.config.pipeline import Reading
from sweepwright.core.errors import InputError
from sweepwright.core.findings import Finding, pipeline_line
from sweepwright.data.cells import MISSING_WORDS, as_text, name_key
from sweepwright.data.limits import check_size
from sweepwright.data.numbers import CURRENCY
from sweepwright.data.parse_options import StoredParseOptions
from sweepwright.data.units import KNOWN, unit_name

# A header is looked for among this many of a file's first rows.
HEAD_ROWS = 300
SEPARATORS = (";", "\t", "|", ",")
_VALUE = re.compile(r"[-+(]?[$€£]?[0-9.,]*[0-9][0-9.,:/ eE+-]*[%)€]?")
Grid = list[list[str]]
# A long cell is refused where it is used, and does no harm elsewhere.
csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Expected:
    """What a model knows of a file to predict: its training file's `header`, and what it `uses`."""

    header: Sequence[str]
    uses: Sequence[str]
    stored_options: StoredParseOptions

    def find(self, grid: Grid) -> int | None:
        """The index of the row that names the columns, or None."""
        header = {name_key(name) for name in self.header}
        uses = {name_key(name) for name in self.uses}
        complete = None
        for index, row in enumerate(grid[:100]):
            cells = {name_key(cell) for cell in row if cell}
            if len(cells & header) * 2 > min(len(header), max(len(cells), 2)):
                return index
            if complete is None and uses <= cells:
                complete = index
        return complete


@dataclass(frozen=True)
class Header:
    """A table's column names, and the row where its data starts.

    With `has_units`, the first row may be no data. `findings` name the lines left out.
    """

    names: list[str]
    unnamed: list[str]
    first_row: int
    present: bool
    has_units: bool
    findings: list[Finding]


def split_rows(text: str, separator: str, most: int) -> Grid:
    """The text's first `most` rows, as stripped cells."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in islice(reader, most)]


def find_separator(text: str, expected: Expected | None) -> str:
    """The separator that gives the most rows of one width. A library's sniffer fails on titles."""
    if declared := re.match(r'"?sep=(.)', text):
        return declared[1]
    lines = text[:100_000].splitlines()[:50]
    is_one_name = len(lines) > 1 and "," not in lines[0]
    if is_one_name and all(re.fullmatch(r"-?[0-9]*(,[0-9]+)?", line) for line in lines[1:]):
        return ";"  # one column, with decimal commas

    def regularity(separator: str) -> tuple[bool, float, bool]:
        grid = [row for row in split_rows(text, separator, 100) if row]
        header_row = expected.find(grid) if expected else None
        names = None if header_row is None else grid[header_row]
        split = Counter(len(row) for row in grid if len(row) > 1)
        if sum(split.values()) * 3 < len(grid) or not split:
            return bool(names), 0, separator == ","
        if names and len(names) == 1:  # only the cells of this one column hold it
            return False, 0, False
        return bool(names), (max(split.values()) + sum(split.values())) / len(grid), False

    return max(SEPARATORS, key=regularity)


def find_header(grid: Grid, reading: Reading, expected: Expected | None) -> Header:
    """Finds the column names and the first row of data among a file's first rows."""
    if not any(map(any, grid)):
        raise InputError("The file is empty. It needs a header row, and rows of data below it.")
    check_size(columns=max(map(len, grid)))
    skipped = reading.skip_rows or 0
    filled = [index for index in range(skipped, len(grid)) if any(grid[index])]
    if not filled:
        raise InputError(f"Nothing is left after data.skip_rows={skipped}. Lower it.")
    known = expected.find(grid[skipped:]) if expected else None
    present = reading.header
    if present is None and expected and (known is not None or expected.stored_options.headerless):
        present = known is not None
    if reading.skip_rows is not None or (expected and present is False):
        start = filled[0]
    else:
        start = _first_table_row(grid) if known is None else known
    top, body = grid[start], [row for row in grid[start + 1 :] if any(row)]
    if present is None:
        present = not _looks_like_data(top, body)
        if not present and not reading.names:
            raise InputError(
                f"The file seems to have no header: line {start + 1} looks like data. Add --set "
                "data.header=false, which names the columns column_1, column_2 and so on, or "
                "--set data.header=true if that line does hold the names."
            )
    given, has_units = [""] * len(top), False
    first_row = skipped if expected else start
    if present:
        given, first_row, has_units = _read_names(grid, start, reading.detect_notes)
    if reading.names:
        if len(reading.names) < max(i + 1 for i, cell in enumerate(top) if cell):
            raise InputError(f"data.names has {len(reading.names)} names for {len(top)} columns.")
        given = list(reading.names)
    names = [name or f"column_{index}" for index, name in enumerate(given, 1)]
    unnamed = [n for n, cell in zip(names, given, strict=True) if not re.search(r"[^\s,;|]", cell)]
    findings = []
    if filled[0] < start:
        message = f"The table starts on line {start + 1}, below {shown(grid[filled[0]])}."
        if given != top and first_row == start + 1 and present and not reading.names:
            message += " The headings above it are part of its names."
        fix = pipeline_line("data", "skip_rows", 0)
        findings.append(Finding("skipped_rows", None, message, fix, True))
    if first_row > start + 1:
        message = f"Line {first_row} ({shown(grid[first_row - 1])}) is read as part of the header."
        fix = pipeline_line("data", "detect_notes", False)
        findings.append(Finding("skipped_rows", None, message, fix, True))
    return Header(names, unnamed if present else [], first_row, present, has_units, findings)


def shown(row: Iterable[Any]) -> str:
    """A row's first cells, for a message."""
    return repr(", ".join(filter(None, map(as_text, row)))[:40])


def _read_names(grid: Grid, start: int, detects: bool) -> tuple[list[str], int, bool]:
    """The names, the index of the row after them, and whether that may hold units."""
    names = grid[start]
    below = grid[start + 1] if start + 1 < len(grid) else []
    if not detects:
        return names, start + 1, False
    words = {index: word for index, word in enumerate(below) if word.lower() not in MISSING_WORDS}
    unnamed = {index for index, name in enumerate(names) if index and not name}
    are_words = _are_words_above_values(below, grid[start + 2 :])
    is_under_headings = words.keys() <= unnamed | {index - 1 for index in unnamed}
    if words.keys() & unnamed and (are_words or (is_under_headings and not below[0])):
        return _joined(names, below), start + 2, False
    if _is_heading(grid[start - 1] if start else [], names):
        names = _joined(grid[start - 1], names)
    # A letter alone may well be a category.
    are_units = are_words and not all(len(w) == 1 and w.isalpha() for w in words.values())
    are_units = are_units and all(
        unit_name(word) in KNOWN or CURRENCY.fullmatch(word) or word[0] in "([°"
        for word in words.values()
    )
    return names, start + 1 + are_units, are_words and not are_units


def _is_heading(above: list[str], names: list[str]) -> bool:
    """Whether the row above is needed to tell the names apart, or to fill them in."""
    if _filled(above) < 2 or len(above) != len(names):
        return False
    joined = _joined(above, names)
    if _repeats(joined):
        return False
    return _repeats(names) or (_filled(joined) > _filled(names) and not _holds_values(above))


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """A heading that is merged over several columns stands only in the first."""
    names, heading = [], ""
    for above, name in zip_longest(upper, lower, fillvalue=""):
        heading = above or (heading if name else "")
        names.append(f"{heading} {name}".strip() if heading != name else name)
    return names


def _repeats(names: list[str]) -> bool:
    return len(set(filter(None, names))) < _filled(names)


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _first_table_row(grid: Grid) -> int:
    rows = [(index, row) for index, row in enumerate(grid) if any(row)]
    widths = sorted(_filled(row) for _, row in rows)
    width = widths[len(widths) * 3 // 4]
    # A header may leave its first cell blank, above a column of row names.
    wide = [
        (i, row) for i, row in rows if (_filled(row) + (not row[0] and bool(row[-1]))) * 2 > width
    ]
    for rank, ((index, row), (next_index, next_row)) in enumerate(pairwise(wide[:50])):
        if _filled(row) >= _filled(next_row) or _holds_values(next_row):
            break
        above_values = any(_holds_values(below) for _, below in wide[rank + 2 : rank + 7])
        if not (above_values or next_index > index + 1):
            break
    else:
        index = wide[-1][0]
    # Rows far longer than their header leave it looking like a title.
    above = [i for i, row in rows if i == index - 1 and _filled(row) > 1 and not _holds_values(row)]
    return above[0] if above and _holds_values(grid[index]) else index


def _are_words_above_values(row: list[str], body: Grid) -> bool:
    """A row such as `, kg, $`: no value, and words only above columns of values."""
    words = [index for index, cell in enumerate(row) if cell.lower() not in MISSING_WORDS]
    valued = {
        index for below in body[:20] for index, cell in enumerate(below) if _VALUE.fullmatch(cell)
    }
    return bool(words) and len(valued) > 1 and valued >= set(words) and not _holds_values(row)


def _holds_values(row: list[str]) -> bool:
    return any(_VALUE.fullmatch(cell) for cell in row)


def _looks_like_data(top: list[str], body: Grid) -> bool:
    values, new_words = [], 0
    for index, cell in enumerate(top):
        below = [row[index] for row in body[:200] if index < len(row)]
        below = [other for other in below if other.lower() not in MISSING_WORDS]
        if not below or cell.lower() in MISSING_WORDS:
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

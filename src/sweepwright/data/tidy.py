"""Finds what surrounds a table in a sheet: empty rows, units, repeated headers, totals, notes."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from sweepwright.config.pipeline import Reading
from sweepwright.core.arrays import Array
from sweepwright.data.cells import as_text, text_series
from sweepwright.data.layout import Header, shown
from sweepwright.data.parse_options import ANY_OPTIONS, Style
from sweepwright.data.parsing import read_column

_FOOTER_ROWS = 10
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum):?")
_NOTE = re.compile(r"#.*|[`~=*_-]{3,}|\(.*\)|.*: .*|(\S+\s+){3}\S.*")
UNITS, FOOTER, HEADER = "units", "a total or a note", "the header again"


class Chunk(NamedTuple):
    """Rows, indexed by their position in the file. `doubt` is what they look like, if not data."""

    rows: pd.DataFrame
    doubt: str | None = None

    def described(self) -> list[str]:
        """For each row that is not empty, a phrase that says what it looks like."""
        return [
            f"line {index + 1:,} ({shown(row)}) looks like {self.doubt}"
            for index, *row in self.rows.itertuples(name=None)
            if any(map(as_text, row))
        ]


def named_lines(described: list[str]) -> str:
    """The first five phrases of `Chunk.described` joined, with a count of the others."""
    more = f", and {len(described) - 5:,} more" if len(described) > 5 else ""
    return "; ".join(described[:5]) + more


def tidied(frames: Iterable[pd.DataFrame], header: Header, reading: Reading) -> Iterator[Chunk]:
    """Every row up to the last that holds anything, with the doubtful ones in chunks apart."""
    for frame, is_last in _whole_ending(frames, header):
        if not reading.detect_notes:
            yield Chunk(frame)
            continue
        if header.has_units and frame.index[0] == header.first_row:
            yield Chunk(frame[:1], UNITS)
            frame = frame[1:]
        if (repeats := _repeats_header(frame, header)).any():
            yield Chunk(frame[repeats], HEADER)
            frame = frame[~repeats]
        end = _footer_start(frame, header) if is_last else len(frame)
        if end:
            yield Chunk(frame[:end])
        if end < len(frame):
            yield Chunk(frame[end:], FOOTER)


def has_content(column: pd.Series, is_unnamed: bool) -> Array:
    """A mask of the cells that are not blank.

    In an unnamed column, separators count as blank: a re-saved file may have stray ones there.
    """
    if column.dtype.kind not in "OU":
        return column.notna().to_numpy()
    pattern = r"[^\s,;|]" if is_unnamed else r"\S"
    return text_series(column).str.contains(pattern, na=False).to_numpy(dtype=bool)


def blank_rows(frame: pd.DataFrame, header: Header) -> Array:
    """A mask of the rows in which every cell is blank."""
    rows = np.arange(len(frame))
    for index, name in enumerate(frame.columns):
        cells = frame.iloc[:, index]
        cells = cells if len(rows) == len(frame) else cells.iloc[rows]
        rows = rows[~has_content(cells, name in header.unnamed)]
        if not len(rows):
            break
    blank = np.zeros(len(frame), dtype=bool)
    blank[rows] = True
    return blank


def _whole_ending(
    frames: Iterable[pd.DataFrame], header: Header
) -> Iterator[tuple[pd.DataFrame, bool]]:
    """Marks the last frame, which has no empty rows at its end, and enough to judge a footer by."""
    held: pd.DataFrame | None = None
    for frame in filter(len, frames):
        if held is not None and (~blank_rows(frame[:1000], header)).sum() <= _FOOTER_ROWS:
            held = pd.concat([held, frame])
            continue
        if held is not None:
            yield held, False
        held = frame
    if held is not None:
        filled = np.flatnonzero(~blank_rows(held, header))
        if len(filled) and held.shape[1] > 1:
            held = held[: filled[-1] + 1]
        yield held, True


def _repeats_header(frame: pd.DataFrame, header: Header) -> Array:
    named = [(index, n) for index, n in enumerate(header.names) if n not in header.unnamed]
    can_repeat = header.present and len(named) > 1
    if can_repeat:
        dtypes = frame.dtypes.iloc[[index for index, _ in named]]
        can_repeat = all(dtype.kind in "OU" for dtype in dtypes)
    repeats = np.full(len(frame), can_repeat)
    for index, name in reversed(named):
        if repeats.any():
            texts = text_series(frame.iloc[:, index]).str.strip("\ufeff \t")
            repeats &= (texts == name).to_numpy(dtype=bool, na_value=False)
    return repeats


def _footer_start(frame: pd.DataFrame, header: Header) -> int:
    filled = np.flatnonzero(~blank_rows(frame, header))
    if frame.shape[1] == 1 or not len(filled):
        return len(frame)
    first_cells = [as_text(cell).strip() for cell in frame.iloc[filled[:200], 0]]
    holds_phrases = sum(bool(_NOTE.fullmatch(cell)) for cell in first_cells) * 2 > len(first_cells)
    end = len(filled)
    while end > max(1, len(filled) - _FOOTER_ROWS):
        row, above = filled[end - 1], filled[end - 2]
        first, *rest = (as_text(cell).strip() for cell in frame.iloc[row])
        is_prose = frame.index[row] - frame.index[above] > 1 and " " in first
        is_note = not any(rest) and (is_prose or (_NOTE.fullmatch(first) and not holds_phrases))
        if not (is_note or (_TOTAL.fullmatch(first) and _holds_a_sum(frame[: row + 1]))):
            break
        end -= 1
    return int(filled[end - 1]) + 1


def _holds_a_sum(frame: pd.DataFrame) -> bool:
    """Whether a number in the last row adds up those above, or some that are elsewhere."""
    for name, cells in frame.items():
        values = read_column(cells, Style(str(name), "numeric"), ANY_OPTIONS).values
        total, above = abs(values[-1]), values[:-1][np.isfinite(values[:-1])]
        if len(above) and total > 0:
            towers = total >= max(np.abs(above).max(), 5 * np.median(np.abs(above)))
            if towers or np.isclose(total, abs(above.sum()), rtol=0.01):
                return True
    return False

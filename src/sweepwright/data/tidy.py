"""Removes what surrounds a table in a sheet: empty rows and columns, repeated headers, footers."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array
from sweepwright.data.cells import as_text
from sweepwright.data.layout import Header

_FOOTER_ROWS = 10
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum):?")
_NOTE = re.compile(r"#.*|[`~=*_-]{3,}|\(.*\)|.*: .*|(\S+\s+){3}\S.*")


def tidied(
    chunks: Iterable[pd.DataFrame], header: Header, keep_gaps: bool
) -> Iterator[pd.DataFrame]:
    """With `keep_gaps`, an empty row between others stays, so that answers line up."""
    held: pd.DataFrame | None = None
    for chunk in chunks:
        if held is not None and _blank_rows(chunk).all():
            held = pd.concat([held, chunk], ignore_index=True)
            continue
        if held is not None:
            yield _cleared(held, header, keep_gaps)
        held = chunk
    if held is not None:
        yield _cleared(_without_footer(held, header), header, keep_gaps)


def _has_content(column: pd.Series, name: str, header: Header) -> Array:
    present = column.notna().to_numpy()
    if column.dtype.kind != "O":
        return present
    pattern = r"[^\s,;|]" if name in header.unnamed else r"\S"
    return present & column.astype("str").str.contains(pattern).to_numpy()


def _blank_rows(frame: pd.DataFrame, header: Header | None = None) -> Array:
    rows = np.arange(len(frame))
    is_text = [dtype.kind == "O" for dtype in frame.dtypes]
    # Numbers first, since they rule out most rows at the least cost.
    for name in frame.columns[np.argsort(is_text, kind="stable")]:
        cells = frame[name] if len(rows) == len(frame) else frame[name].iloc[rows]
        rows = rows[~_has_content(cells, name, header or Header([], [], 0, True))]
        if not len(rows):
            break
    blank = np.zeros(len(frame), dtype=bool)
    blank[rows] = True
    return blank


def _cleared(frame: pd.DataFrame, header: Header, keep_gaps: bool) -> pd.DataFrame:
    dropped = np.zeros(len(frame), dtype=bool) if keep_gaps else _blank_rows(frame, header)
    named = [name for name in frame.columns if name not in header.unnamed][:3]
    if header.present and len(named) > 1 and all(frame[n].dtype.kind == "O" for n in named):
        dropped |= np.all([(frame[n] == n).to_numpy(dtype=bool) for n in named], axis=0)
    junk = [name for name in header.unnamed if not _has_content(frame[name], name, header).any()]
    frame = frame.drop(columns=junk)
    return frame[~dropped].reset_index(drop=True) if dropped.any() else frame


def _without_footer(frame: pd.DataFrame, header: Header) -> pd.DataFrame:
    filled = np.flatnonzero(~_blank_rows(frame, header))
    if frame.shape[1] == 1 or not len(filled):
        return frame
    first_cells = [as_text(cell).strip() for cell in frame.iloc[filled[:200], 0]]
    holds_phrases = sum(bool(_NOTE.fullmatch(cell)) for cell in first_cells) * 2 > len(first_cells)
    holds_totals = sum(bool(_TOTAL.fullmatch(cell)) for cell in first_cells) > 1
    end = len(filled)
    while end > max(1, len(filled) - _FOOTER_ROWS):
        first, *rest = (as_text(cell).strip() for cell in frame.iloc[filled[end - 1]])
        stands_apart = filled[end - 1] - filled[end - 2] > 1
        is_prose = stands_apart and " " in first
        is_note = not any(rest) and (is_prose or (_NOTE.fullmatch(first) and not holds_phrases))
        if not (is_note or (_TOTAL.fullmatch(first) and not holds_totals)):
            break
        end -= 1
    return frame.iloc[: filled[end - 1] + 1]

"""Turns a column of any dtype into numbers or seconds, and says which cells would not go."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array
from sweepwright.core.errors import CellError
from sweepwright.data.cells import GAP_WORDS, as_text, distinct, text_series
from sweepwright.data.dates import numbers_as_dates, parse_dates, to_seconds
from sweepwright.data.notation import Notation
from sweepwright.data.numbers import parse_numbers

# Models compute in float32, where anything larger is infinite.
LARGEST = 1e37
_NO_ROWS = np.empty(0, dtype=int)
_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T][0-9]{2}:[0-9]{2}(?::[0-9]{2})?)?")


@dataclass(frozen=True)
class Parsed:
    """`values` is NaN for a gap and for each row in `bad_rows`, whose texts are in `words`."""

    values: Array
    bad_rows: Array = field(default_factory=lambda: _NO_ROWS)
    words: tuple[str, ...] = ()
    percent_rows: Array = field(default_factory=lambda: _NO_ROWS)

    def strictly(self, column: str, cells: Any, expected: str) -> Array:
        if len(self.bad_rows):
            row = int(self.bad_rows[0])
            cell = as_text(np.asarray(cells, dtype=object)[row])[:60]
            raise CellError(
                column, row, f"{cell!r} is not {expected}. Correct it, or leave it blank."
            )
        return self.values


def read_numbers(name: str, cells: Any, notation: Notation, gaps: Collection[str] = ()) -> Parsed:
    dtype = getattr(cells, "dtype", None)
    if dtype is not None and dtype.kind in "fiub":
        return Parsed(cells.to_numpy(dtype=float, na_value=np.nan))
    if dtype is not None and dtype.kind == "m":
        return Parsed(cells.dt.total_seconds().to_numpy())
    codes, values = distinct(cells)
    numbers, rest = _split_numbers(values)
    if not len(rest):
        return Parsed(numbers[codes])
    texts = text_series(values[i] for i in rest)
    truths = texts.str.lower().replace({"true": "1", "false": "0"})
    texts = texts.mask(truths.isin(["0", "1"]), truths)
    numbers[rest] = parse_numbers(texts, partial(notation.decimal, name))
    percents = np.flatnonzero(np.isin(codes, rest[texts.str.endswith("%").to_numpy()]))
    return Parsed(*_sort_out(codes, numbers, rest, texts, gaps), percents)


def read_dates(name: str, cells: Any, notation: Notation, gaps: Collection[str] = ()) -> Parsed:
    dtype = getattr(cells, "dtype", None)
    if isinstance(dtype, pd.PeriodDtype):
        return Parsed(to_seconds(cells.dt.start_time))
    if dtype is not None and dtype.kind == "M":
        return Parsed(to_seconds(cells))
    codes, values = distinct(cells)
    numbers, rest = _split_numbers(values)
    seconds = numbers_as_dates(numbers)
    if len(values) <= 32 and (quick := _iso_seconds([values[i] for i in rest])) is not None:
        seconds[rest] = quick
        return Parsed(seconds[codes])
    texts = text_series(values[i] for i in rest)
    seconds[rest] = parse_dates(texts, partial(notation.date_order, name))
    digits = texts.str.fullmatch(r"[0-9]{4,}(?:\.[0-9]+)?").to_numpy()
    seconds[rest[digits]] = numbers_as_dates(texts[digits].astype(float).to_numpy())
    return Parsed(*_sort_out(codes, seconds, rest, texts, gaps))


def finite(values: Array) -> Array:
    return np.where(np.abs(values) < LARGEST, values, np.nan)


def _iso_seconds(values: list[Any]) -> Array | None:
    """A few ISO dates, without the milliseconds that pandas takes to start."""
    texts = [value.isoformat() if isinstance(value, date) else value for value in values]
    if not all(isinstance(text, str) and _ISO.fullmatch(text) for text in texts):
        return None
    try:
        return np.array(texts, dtype="datetime64[s]").astype(float)
    except ValueError:
        return None


def _split_numbers(values: list[Any]) -> tuple[Array, Array]:
    """The values that are numbers or gaps already, and the positions of the others."""
    numbers, rest = np.full(len(values), np.nan), []
    for place, value in enumerate(values):
        if isinstance(value, str):
            rest.append(place)
        elif isinstance(value, float | int | Real | Decimal | np.bool_):
            numbers[place] = np.nan if isinstance(value, int) and abs(value) > LARGEST else value
        elif as_text(value):
            rest.append(place)
    return numbers, np.array(rest, dtype=int)


def _sort_out(
    codes: Array, values: Array, rest: Array, texts: pd.Series, gaps: Collection[str]
) -> tuple[Array, Array, tuple[str, ...]]:
    lowered = texts.str.lower()
    values[rest[lowered.isin(list(gaps)).to_numpy()]] = np.nan
    bad = np.isnan(values[rest]) & ~lowered.isin([*GAP_WORDS, *gaps]).to_numpy()
    return values[codes], np.flatnonzero(np.isin(codes, rest[bad])), tuple(lowered[bad])

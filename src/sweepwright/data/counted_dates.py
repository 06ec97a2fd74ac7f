"""Dates that are written as numbers: 20260131, a year, a spreadsheet's days, or Unix time."""

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array
from sweepwright.data.dates import DAY, YEAR, to_seconds

COMPACT = "compact"
SPREADSHEET = "spreadsheet"
_YEARS = "years"
_SPREADSHEET_DAYS_TO_1970 = 25_569
_TICKS = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
_FORMATS = {digits: "%Y%m%d%H%M%S"[: digits - 2] for digits in range(4, 15, 2)}
# With no other evidence, a number's size says what it counts. A later range overrules an earlier.
_SIZES = [
    *zip(_TICKS, (1000, 1e11, 1e14, 1e17), (1e11, 1e14, 1e17, 1e20), strict=True),
    (_YEARS, 1000, 3000),
    (SPREADSHEET, 10_000, 80_000),
    (COMPACT, 1e5, 1e8),
    (COMPACT, 1e13, 1e14),
]


def likely_counting(numbers: Array) -> str | None:
    """What a column of numeric dates most likely counts, such as "ms", or None."""
    numbers = numbers[np.isfinite(numbers) & (numbers != 0)]
    if not len(numbers):
        return None
    if np.isfinite(counted(numbers, COMPACT)).mean() >= 0.99:
        return COMPACT
    size = np.median(np.abs(numbers))
    sized = [name for name, low, high in _SIZES if low <= size < high and name != COMPACT]
    return sized[-1] if sized else None


def numbers_as_dates(numbers: Array, counting: str | None, low: float, high: float) -> Array:
    """Numeric dates as seconds since 1970.

    They follow training's `counting`, unless only another way comes near its dates, `low` to
    `high`.
    """
    by_size = np.full(len(numbers), np.nan)
    sizes = np.abs(numbers)
    for name, least, most in _SIZES:
        compared = sizes if name in _TICKS else numbers  # only Unix time may be negative
        rows = np.flatnonzero((compared >= least) & (sizes < most))
        if len(rows):
            seconds = counted(numbers[rows], name)
            by_size[rows] = np.where(np.isnan(seconds), by_size[rows], seconds)
    if counting is None:
        return by_size
    trained = counted(numbers, counting)
    earliest, latest = low - 30 * YEAR, high + 30 * YEAR
    is_near = (trained > earliest) & (trained < latest)
    could_be = (by_size > earliest) & (by_size < latest)
    return np.where(could_be & ~is_near, by_size, trained)


def counted(numbers: Array, counting: str) -> Array:
    """Seconds since 1970, or NaN where a number cannot be counted that way."""
    if counting in _TICKS:
        return numbers / _TICKS[counting]
    if counting == SPREADSHEET:
        return np.round((numbers - _SPREADSHEET_DAYS_TO_1970) * DAY)
    seconds = np.full(len(numbers), np.nan)
    for digits, spelling in _FORMATS.items():
        rows = np.flatnonzero((numbers >= 10 ** (digits - 1)) & (numbers < 10**digits))
        if len(rows) and (digits == 4) == (counting == _YEARS):
            texts = numbers[rows].astype(np.int64).astype(str)
            read = pd.to_datetime(texts, format=spelling, errors="coerce")
            is_likely = (read.year >= 1900) & (read.year <= 2100) & (numbers[rows] % 1 == 0)
            seconds[rows] = to_seconds(read.where(is_likely | (read.year == 9999) | (digits == 4)))
    return seconds

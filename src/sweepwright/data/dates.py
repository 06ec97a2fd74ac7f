"""Dates as people write them, read as seconds since 1970 in UTC."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array

DAY = 86_400
_TIME = r"(?:(?:[ T]|, ?| at )\s*[0-9]{1,2}(?::[0-9]{2}.*| ?[AaPp][Mm]))?"
_YEAR = r"(?:1[6-9]|2[0-2])[0-9]{2}"
_SMALL = r"(?:0?[1-9]|[12][0-9]|3[01])"
_NO_MONTH = r"(?:1[3-9]|[23][0-9])[/.-] ?(?:1[3-9]|[23][0-9])[/.-]"
_YEAR_LAST = rf"^({_SMALL})[/.-] ?({_SMALL})[/.-] ?({_YEAR}|[0-9]{{2}})({_TIME})$"
_YEAR_FIRST = rf"^({_YEAR})[/.年-]([01]?[0-9])[/.月-]({_SMALL})日?({_TIME})$"
_MONTH_ONLY = rf"{_YEAR}[/-](?:0[1-9]|1[0-2])|(?:0?[1-9]|1[0-2])/{_YEAR}|{_YEAR}[ -]?Q[1-4]"
_MONTH_NAME = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_ORDINAL = rf"{_SMALL}(?:st|nd|rd|th|\.)?"
_WITH_NAME = (
    rf"(?i:(?:[a-z]{{3,9}},? )?(?:{_ORDINAL}[ /-]?{_MONTH_NAME},?[ /-]?(?:{_YEAR}|[0-9]{{2}})"
    rf"|{_MONTH_NAME}[ /-]{_ORDINAL},?[ /-](?:{_YEAR}|[0-9]{{2}})|{_MONTH_NAME},?[ "
    rf"-]{_YEAR})){_TIME}"
)
_SPREADSHEET_DAYS_TO_1970 = 25_569


def look_like_dates(cells: pd.Series) -> Array:
    patterns = (_YEAR_FIRST, _YEAR_LAST, f"(?:{_MONTH_ONLY})", _WITH_NAME)
    matches = np.any([cells.str.fullmatch(pattern).to_numpy() for pattern in patterns], axis=0)
    return matches & ~cells.str.match(_NO_MONTH).to_numpy()


def date_order(cells: pd.Series) -> str | None:
    """The order that these cells prove, if they prove one."""
    first, second = _leading_parts(cells[cells.str.fullmatch(_YEAR_LAST)])
    days_first, days_second = (first > 12).sum(), (second > 12).sum()
    if days_first == days_second == 0:
        return None
    return "day_first" if days_first >= days_second else "month_first"


def parse_dates(cells: pd.Series, decide: Callable[[pd.Series, str | None], str | None]) -> Array:
    """NaN where a cell is no date. `decide` gives the order, and is shown a cell that needs it."""
    readable = look_like_dates(cells)
    year_last = cells[cells.str.fullmatch(_YEAR_LAST)]
    if len(year_last):
        first, second = _leading_parts(year_last)
        either = year_last[(first <= 12) & (second <= 12) & (first != second)]
        order = decide(year_last, either.iloc[0] if len(either) else None)
        template = r"\3-\2-\1\4" if order == "day_first" else r"\3-\1-\2\4"
        turned = year_last.str.replace(_YEAR_LAST, template, regex=True)
        turned = turned.str.replace(r"^([0-5][0-9]-)", r"20\1", regex=True)
        cells = cells.copy()
        cells[turned.index] = turned.str.replace(r"^([6-9][0-9]-)", r"19\1", regex=True)
    cells = cells.str.replace(_YEAR_FIRST, r"\1-\2-\3\4", regex=True)
    cells = cells.str.replace(r"[ -]?(Q[1-4])$", r"\1", regex=True).where(readable)
    seconds = to_seconds(pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True))
    # The lenient parser would read a 13th month as a day, and hide a clash of orders.
    rest = np.isnan(seconds) & readable & ~cells.str.match(r"[0-9]{4}-(?:1[3-9]|[23][0-9])-")
    if rest.any():
        with warnings.catch_warnings(action="ignore"):
            moments = pd.to_datetime(cells[rest], format="mixed", errors="coerce", utc=True)
        seconds[rest] = to_seconds(moments)
    return seconds


def to_seconds(moments: Any) -> Array:
    index = pd.DatetimeIndex(moments)
    naive = index.tz_convert(None) if index.tz else index
    return (naive.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def numbers_as_dates(numbers: Array) -> Array:
    """Reads years, spreadsheet day counts, 20260131, and seconds or milliseconds since 1970."""
    seconds = np.where(np.abs(numbers) > 1e11, numbers / 1000, numbers)
    days = (numbers > 10_000) & (numbers < 80_000)
    seconds[days] = np.round((numbers[days] - _SPREADSHEET_DAYS_TO_1970) * DAY)
    for low, high, spelling in ((1000, 3000, "%Y"), (1.6e7, 2.3e7, "%Y%m%d")):
        chosen = np.flatnonzero((numbers >= low) & (numbers < high))
        if len(chosen):
            digits = numbers[chosen].astype(int).astype(str)
            read = to_seconds(pd.to_datetime(digits, format=spelling, errors="coerce"))
            seconds[chosen] = np.where(np.isnan(read), numbers[chosen], read)
    return seconds


def _leading_parts(cells: pd.Series) -> tuple[pd.Series, pd.Series]:
    first, second = (cells.str.replace(_YEAR_LAST, part, regex=True) for part in (r"\1", r"\2"))
    return first.astype(int), second.astype(int)

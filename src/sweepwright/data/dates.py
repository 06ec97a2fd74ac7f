"""Dates as people write them, read as seconds since 1970 in UTC."""

import re
import unicodedata
import zoneinfo
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array
from sweepwright.data.cells import EITHER
from sweepwright.data.units import duration

DAY = 86_400
YEAR = 365.2425 * DAY
# Dates before 1500 or after 2900, such as 9999-12-31, stand for "none".
EARLIEST, LATEST = (1500 - 1970) * YEAR, (2900 - 1970) * YEAR
# For a time that names no zone, to tell it from one that names UTC.
UNZONED = timezone(timedelta(0), "unzoned")
_EPOCH = datetime(1970, 1, 1)
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for length in (3, 4, None)
}
# In a spelling, each of these capitals stands for a part of a date.
_PIECES = {
    "Y": r"(?P<year>(?:1[6-9]|2[0-9])[0-9]{2}|9999|0001)",
    "A": r"(?P<year>[0-9]{4})",
    "X": r"(?P<year>(?:1[6-9]|2[0-9])[0-9]{2}|9999|0001|[0-9]{2})",
    "M": r"(?P<month>[01]?[0-9])",
    "N": r"(?P<name>[a-z]{3,9})\.?",
    "D": r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th|\.)?",
    "W": r"(?:[a-z]{3,9}\.?,? )?",
}
_SPELLINGS = [
    re.compile(re.sub("[AYXMNDW]", lambda letter: _PIECES[letter[0]], spelling))
    for spelling in (
        r"A-(?P<month>[01][0-9])-(?P<day>[0-3][0-9])",
        r"Y[/.年년-] ?M[/.月월-] ?D[日일]?(?:/[0-9]{4}-[0-9]{2}-[0-9]{2})?",
        r"W(?P<first>[0-3]?[0-9])[/.-] ?(?P<second>[0-3]?[0-9])[/.-] ?X",
        r"Y[ /-]?N(?:[ /-]D)?",
        r"N,?[ /-]?Y",
        r"N ?['-]X",
        r"(?P<year>[0-9]{2})-N",
        r"WD(?:[ /-]| of )?N,?[ /-]?X",
        r"WN[ /-]D,?[ /-]X",
        r"Y(?:[/-](?=..$)|[ -]?m|[年년] ?)M[月월]?",
        r"M[/-]Y",
        r"Y(?P<month>[01][0-9])(?P<day>[0-3][0-9])",
        r"Y[ /-]?q(?P<quarter>[1-4])",
        r"q(?P<quarter>[1-4])[ /-]?Y",
        r"Y[ -]?w(?P<week>[0-5]?[0-9])(?:-?(?P<weekday>[1-7]))?",
    )
]
_ISO = re.compile(r"([0-9]{4}-?[0-9]{2}-?[0-9]{2})[T ]([0-9:.,]+(?:Z|[+-][0-9:]+)?)")
_CLOCK = r"[0-9]{1,2}(?::[0-9]{2}[0-9:.,]*+(?: ?[AaPp]\.?[Mm]\b\.?)?| ?[AaPp][Mm]\b)"
# The day, the time, its zone, and the year if that comes last, as Java writes it.
_WITH_TIME = re.compile(rf"(.+?)(?:,? (?:at )?|[,T_:])({_CLOCK}) ?(.*?)( [0-9]{{4}})?")
_OFFSET = re.compile(r"(?:GMT|UTC)? ?([+-])([0-9]{1,2}):?([0-9]{2})?(?: ?[(\[A-Z].*)?")
# Of the names that several zones share, CST is North America's, IST India's and BST Britain's.
_ZONE_HOURS = {
    name: hours
    for hours, names in {
        -10: "HST",
        -9: "AKST",
        -8: "PST AKDT",
        -7: "MST PDT",
        -6: "CST MDT",
        -5: "EST CDT",
        -4: "AST EDT",
        -3: "ADT BRT",
        0: "Z UT UTC GMT WET",
        1: "CET MEZ BST WEST WAT",
        2: "CEST MESZ EET SAST CAT",
        3: "EEST MSK EAT",
        5.5: "IST",
        8: "SGT HKT AWST",
        9: "JST KST",
        9.5: "ACST",
        10: "AEST",
        10.5: "ACDT",
        11: "AEDT",
        12: "NZST",
        13: "NZDT",
    }.items()
    for name in names.split()
}


class Day(NamedTuple):
    """A date as it is written. Where `order` is set, `month` and `day` are its first two parts.

    `order` is the order that they show, or `EITHER`.
    """

    year: int
    month: int
    day: int
    order: str | None
    has_short_year: bool


# A day, the seconds from its midnight, and their zone.
Stamp = tuple[Day, float, tzinfo]


def split_date(text: str) -> Stamp | None:
    """A date's day, time and zone, or None if the text is no date."""
    if len(text) > 100:
        return None
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    if iso := _ISO.fullmatch(text):
        day = _day(iso[1])
        clock, zone = _iso_clock(iso[2])
        if day and zone:
            return day, clock, zone
    if not (timed := _WITH_TIME.fullmatch(text)):
        day = _day(text)
        return (day, 0.0, UNZONED) if day else None
    day, since, zone = _day(timed[1] + (timed[4] or "")), _clock(timed[2]), _zone(timed[3])
    return (day, since, zone) if day and zone and since is not None else None


def shown_order(stamp: Stamp | None) -> str | None:
    """The order of day and month that a date shows: perhaps `EITHER`, or None if moot."""
    return stamp[0].order if stamp else None


def seconds_of(stamp: Stamp, order: str | None, last_year: int) -> float:
    """The date as seconds since 1970 in UTC, or NaN if there is no such day.

    A year of two digits means the latest such year up to `last_year`.
    """
    day, clock, zone = stamp
    local = _midnight(day, order, last_year) + clock
    if zone is UNZONED or not EARLIEST < local < LATEST:
        return local
    offset = zone.utcoffset(_EPOCH + timedelta(0, local))
    return local - (offset.total_seconds() if offset else 0)


def month_number(name: str) -> int:
    """From 1 for January or Jan, and 0 for a word that is no month."""
    return _MONTH_NUMBERS.get(name.strip(" .").lower(), 0)


def likely_last_year(short_years: Iterable[int], are_past: bool) -> int:
    """The latest year that a column's two-digit years are likely to mean.

    Years are past, unless they go on from the present for a while, as due dates do.
    """
    now = last = datetime.now().year
    for year in sorted(now + (short - now) % 100 for short in set(short_years)):
        if year - last <= 5:
            last = year
    return now if are_past or last > now + 40 else last


def to_seconds(moments: Any) -> Array:
    """Timestamps as seconds since 1970 in UTC, with NaN for missing values."""
    index = pd.DatetimeIndex(moments)
    naive = index.tz_convert(None) if index.tz else index
    return (naive.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def show_date(seconds: float) -> str:
    """The date in ISO 8601, without the time at midnight."""
    return str(np.datetime64(int(seconds), "s")).removesuffix("T00:00:00")


@lru_cache(maxsize=2**16)
def _midnight(day: Day, order: str | None, last_year: int) -> float:
    year = last_year - (last_year - day.year) % 100 if day.has_short_year else day.year
    parts = (day.day, day.month) if day.order and order == "day_first" else (day.month, day.day)
    try:
        return (datetime(year, *parts) - _EPOCH).total_seconds()
    except ValueError:
        return np.nan


@lru_cache(maxsize=2**16)
def _day(text: str) -> Day | None:
    text = " ".join(text.lower().split())
    for spelling in _SPELLINGS:
        if (found := spelling.fullmatch(text)) and (day := _day_from(found.groupdict())):
            return day
    return None


def _day_from(parts: dict[str, Any]) -> Day | None:
    year, order = int(parts["year"]), None
    month, day = int(parts.get("month", 0)), int(parts.get("day") or 1)
    if "name" in parts:
        month = month_number(parts["name"])
    elif "quarter" in parts:
        month = 3 * int(parts["quarter"]) - 2
    elif "week" in parts:
        with suppress(ValueError):
            start = date.fromisocalendar(year, int(parts["week"]), int(parts["weekday"] or 1))
            year, month, day = start.year, start.month, start.day
    elif "first" in parts:
        month, day = int(parts["first"]), int(parts["second"])
        if month > 12:
            order = "day_first"
        elif day > 12:
            order = "month_first"
        else:
            order = EITHER
    as_month, as_day = (day, month) if order == "day_first" else (month, day)
    if not (1 <= as_month <= 12 and 1 <= as_day <= 31):
        return None
    return Day(year, month, day, order if month != day else None, len(parts["year"]) == 2)


@lru_cache(maxsize=2**17)
def _iso_clock(text: str) -> tuple[float, tzinfo | None]:
    try:
        read = time.fromisoformat(text)
    except ValueError:
        return 0, None
    seconds = 3600 * read.hour + 60 * read.minute + read.second + read.microsecond / 1e6
    return seconds, read.tzinfo or UNZONED


@lru_cache(maxsize=2**17)
def _clock(text: str) -> float | None:
    read = duration(text)
    return read[0] if read and read[0] <= DAY else None


@lru_cache(maxsize=2**10)
def _zone(text: str) -> tzinfo | None:
    with suppress(ValueError, LookupError, OSError):
        if offset := _OFFSET.fullmatch(text):
            size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
            return timezone(size if offset[1] == "+" else -size)
        if (name := text.strip("()").upper()) in _ZONE_HOURS:
            return timezone(timedelta(hours=_ZONE_HOURS[name]))
        return zoneinfo.ZoneInfo(text.removeprefix("Z[").strip("[]()")) if text else UNZONED
    return None

"""The one way from a column's cells, of any type, to numbers or seconds."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array
from sweepwright.core.errors import CellError
from sweepwright.data import units
from sweepwright.data.cells import (
    FEW,
    MISSING_WORDS,
    Percentage,
    as_text,
    compact,
    distinct,
    text_array,
)
from sweepwright.data.counted_dates import likely_counting, numbers_as_dates
from sweepwright.data.dates import (
    UNZONED,
    Stamp,
    likely_last_year,
    seconds_of,
    shown_order,
    split_date,
    to_seconds,
)
from sweepwright.data.numbers import parse_amount
from sweepwright.data.parse_options import ParseOptions, Style

# Models compute in float32, where anything larger is infinite.
LARGEST = 1e37
_NO_ROWS = np.empty(0, dtype=int)
_NUMBER_TYPES = (float, int, Real, Decimal, np.bool_)
_DIGITS = re.compile(r"-?[0-9]+(?:\.[0-9]+)?(?:[eE]\+?[0-9]{1,2})?")
_BIRTH = re.compile(r"(?i)birth|born|dob")


@dataclass(frozen=True)
class Parsed:
    """A column parsed as numbers or seconds.

    `values` is NaN where missing, and in each of `bad_rows`, whose texts are in `words`.

    `style` has what the cells showed. `last_year` is set if some had years of two digits.
    """

    values: Array
    style: Style
    bad_rows: Array
    words: tuple[str, ...] = ()
    last_year: int | None = None

    def refuse(self, cells: Any, rows: Array) -> None:
        """Raises `CellError` for the first of these rows, if there is one."""
        if len(rows):
            cell = as_text(np.asarray(cells, dtype=object)[rows[0]]).strip()
            expected = "a number"
            if parse_amount(cell, "."):
                expected += " in a unit that training had"
            if self.style.kind == "datetime":
                expected = "a date"
                if shown_order(split_date(cell)):
                    expected += " in the order of the others (data.date_order sets the order)"
            problem = f"{cell[:60]!r} is not {expected}. Correct it, or leave it blank."
            raise CellError(self.style.name, int(rows[0]), problem)


def read_column(cells: Any, style: Style, parse_options: ParseOptions) -> Parsed:
    """Parses a list or a series of cells as numbers, or as dates in seconds.

    One cell bears on another only through `parse_options`.
    """
    cells = compact(cells)
    read = _read_dates if style.kind == "datetime" else _read_numbers
    return read(cells, style, parse_options)


def _read_numbers(cells: Any, style: Style, parse_options: ParseOptions) -> Parsed:
    if (column := _native_numbers(cells)) is not None:
        return Parsed(column, replace(style, unit=style.unit or ""), _NO_ROWS)
    decimal = parse_options.decimal(style, cells)
    values, rest = np.full(len(cells), np.nan), np.arange(len(cells))
    if len(cells) > FEW and (array := text_array(cells)) is not None:
        from sweepwright.data.arrow_numbers import plain_numbers

        values = plain_numbers(array, decimal or ".")
        rest = np.flatnonzero(np.isnan(values))
        if len(rest) == array.null_count:
            return Parsed(values, replace(style, unit=style.unit or "", decimal=decimal), _NO_ROWS)
        cells = cells.iloc[rest]
    codes, different = distinct(cells)
    amounts = [_amount(cell, style, decimal or ".") for cell in different]
    unit = _unit(amounts, codes, len(values) - len(rest)) if style.unit is None else style.unit
    factors = {shown: _factor(shown, unit, style) for shown in {shown for _, shown in amounts}}
    numbers = np.array([number * factors[shown] for number, shown in amounts], dtype=float)
    values[rest] = numbers[codes]
    bad, words = _strays(different, numbers, codes, style)
    return Parsed(values, replace(style, unit=unit, decimal=decimal), rest[bad], words)


def _native_numbers(cells: Any) -> Array | None:
    is_numeric = getattr(cells, "dtype", np.dtype(object)).kind in "fiub"
    return cells.to_numpy(dtype=float, na_value=np.nan) if is_numeric else None


def _amount(cell: Any, style: Style, decimal: str) -> tuple[float, str]:
    if isinstance(cell, str | bytes | time):
        text = as_text(cell).strip()
        if text.lower() in style.missing_words:
            return np.nan, ""
        if style.unit is not None and text.lower() in ("true", "false"):
            return float(text.lower() == "true"), ""
        return parse_amount(text, decimal) or (np.nan, "")
    if isinstance(cell, timedelta | np.timedelta64):
        return pd.Timedelta(cell).total_seconds(), "" if style.unit == "" else units.ELAPSED
    if not isinstance(cell, _NUMBER_TYPES):
        return np.nan, ""
    number = np.inf if isinstance(cell, int) and abs(cell) > LARGEST else float(cell)
    return number, units.FRACTION if isinstance(cell, Percentage) else ""


def _unit(amounts: list[tuple[float, str]], codes: Array, plain_cells: int) -> str:
    counts = Counter[str]()
    for (number, unit), count in zip(amounts, np.bincount(codes).tolist(), strict=True):
        if number == number:
            counts[unit] += count
    cells = counts.total() + plain_cells
    del counts[""]
    if counts.keys() == {units.CLOCK, units.ELAPSED}:
        short = max(number for number, unit in amounts if unit == units.CLOCK)
        long = max(number for number, unit in amounts if unit == units.ELAPSED)
        # Beside 1:02:33, a 20:12 counts minutes.
        if short > min(3 * long, 24 * 3600):
            return units.LAP
    return units.common_unit(counts, cells)


def _factor(shown: str, unit: str, style: Style) -> float:
    if not unit and shown in (units.PERCENT, units.FRACTION):
        # Training saw plain numbers, so only their size tells 0.15 from 15.
        return 0.01 if shown == units.PERCENT and style.size <= 1 else 1
    return units.factor(shown, unit)


def _read_dates(cells: Any, style: Style, parse_options: ParseOptions) -> Parsed:
    dtype = getattr(cells, "dtype", np.dtype(object))
    if dtype.kind == "M" and not (style.is_local and cells.dt.tz):
        learned = replace(style, utc_offset=style.utc_offset or 0.0) if style.is_local else style
        return Parsed(to_seconds(cells), learned, _NO_ROWS)
    codes, different = distinct(cells)
    texts = [_date_text(cell) for cell in different]
    seconds = np.full(len(texts), np.nan)
    is_counted = np.array([_DIGITS.fullmatch(text) is not None for text in texts], dtype=bool)
    counted, written = np.flatnonzero(is_counted).tolist(), np.flatnonzero(~is_counted).tolist()
    stamps = [split_date(texts[index]) for index in written]
    written_texts = (texts[index] for index in written)
    order = parse_options.date_order(style, zip(written_texts, stamps, strict=True))
    last_year = None
    if short_years := {stamp[0].year for stamp in stamps if stamp and stamp[0].has_short_year}:
        last_year = parse_options.stated.last_year or style.last_year()
        last_year = last_year or likely_last_year(short_years, bool(_BIRTH.search(style.name)))
    seconds[written] = [seconds_of(s, order, last_year or 0) if s else np.nan for s in stamps]
    if style.is_local:
        seconds[written], style = _by_local_clock(stamps, seconds[written], style, order, last_year)
    counting = style.counting
    if counted:
        numbers = np.array([float(texts[index]) for index in counted])
        if style.unit is None and not short_years and len(counted) > len(written):
            counting = likely_counting(numbers)
        seconds[counted] = numbers_as_dates(numbers, counting, style.low, style.high)
    if style.missing_words:
        seconds[[text.lower() in style.missing_words for text in texts]] = np.nan
    learned = replace(style, date_order=order, counting=counting)
    return Parsed(seconds[codes], learned, *_strays(texts, seconds, codes, style), last_year)


def _by_local_clock(
    stamps: list[Stamp | None], seconds: Array, style: Style, order: str | None, year: int | None
) -> tuple[Array, Style]:
    """The times as they are written. Only one in UTC is moved, if training's were not."""
    is_zoned = np.array([stamp is not None and stamp[2] is not UNZONED for stamp in stamps], bool)
    local = seconds.copy()
    local[is_zoned] = [
        seconds_of((*stamp[:2], UNZONED), order, year or 0)
        for stamp in compress(stamps, is_zoned)
        if stamp
    ]
    offsets = np.nan_to_num(local - seconds)[is_zoned]
    if style.utc_offset is None:
        is_elsewhere = len(offsets) and offsets.all()
        latest = offsets[np.nan_to_num(local[is_zoned]).argmax()] if is_elsewhere else 0
        return local, replace(style, utc_offset=float(latest))
    local[is_zoned] += style.utc_offset * (offsets == 0)
    return local, style


def _date_text(cell: Any) -> str:
    if isinstance(cell, pd.Period):
        cell = cell.start_time
    return cell.isoformat() if isinstance(cell, date) else as_text(cell).strip()


def _strays(
    different: list[Any], values: Array, codes: Array, style: Style
) -> tuple[Array, tuple[str, ...]]:
    """The rows that hold neither a value nor a word for "missing", and what they hold."""
    words = {}
    for code in np.flatnonzero(np.isnan(values)):
        word = as_text(different[code]).strip().lower()
        if word not in MISSING_WORDS and word not in style.missing_words:
            words[code] = word
    if not words:
        return _NO_ROWS, ()
    return np.flatnonzero(np.isin(codes, list(words))), tuple(dict.fromkeys(words.values()))

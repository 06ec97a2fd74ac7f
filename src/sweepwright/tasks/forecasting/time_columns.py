"""A time that one column holds, or that several hold in parts."""

import calendar
from typing import Any

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array
from sweepwright.core.errors import CellError
from sweepwright.core.storable import storable
from sweepwright.data.columns import CategoryColumn
from sweepwright.data.dates import DAY, month_number

WHOLE = "whole"
# Each part's lowest and highest value. Hours that are counted from 1 end at 24.
RANGES = {
    "year": (1500, 2900),
    "quarter": (1, 4),
    "month": (1, 12),
    "week": (1, 53),
    "day": (1, 31),
    "hour": (0, 23),
    "hour ending": (1, 24),
    "minute": (0, 59),
    "clock": (0, DAY),
}
_SECONDS = {"day": DAY, "hour": 3600, "hour ending": 3600, "minute": 60, "clock": 1}


@storable("forecasting.time_columns")
class TimeColumns:
    """`parts` says what each column is: the `WHOLE` date or number, or one of `RANGES`."""

    parts: list[str]

    def are_dates(self, columns: list[Any]) -> bool:
        """Whether the times are seconds since 1970, and not plain numbers."""
        return len(self.parts) > 1 or columns[0].kind == "datetime"

    def joined(self, columns: list[Any], values: Array) -> Array:
        """Each row's time from its first encoded columns, or NaN if a part is missing."""
        if len(self.parts) == 1:
            return values[:, 0]
        found = {
            part: _checked(part, column, values[:, index])
            for index, (part, column) in enumerate(zip(self.parts, columns, strict=False))
        }
        is_missing = np.isnan(sum(found.values()))
        found = {part: np.nan_to_num(numbers) for part, numbers in found.items()}
        times = found[WHOLE] // DAY * DAY if WHOLE in found else _first_days(found) * DAY
        for part in found.keys() & _SECONDS:
            times = times + (found[part] - RANGES[part][0]) * _SECONDS[part]
        return np.where(is_missing, np.nan, times)

    def written(self, columns: list[Any], times: Array) -> dict[str, Array]:
        """The columns that stand for these times, by name."""
        if not self.are_dates(columns):
            return {columns[0].name: times.round(9) if (times % 1).any() else times.astype(int)}
        stamps = pd.DatetimeIndex(np.round(times * 1e6).astype("datetime64[us]"))
        return {
            column.name: np.asarray(self._part_of(stamps, part, column))
            for part, column in zip(self.parts, columns, strict=False)
        }

    def _part_of(self, stamps: pd.DatetimeIndex, part: str, column: Any) -> Any:
        if part == WHOLE:
            return stamps if len(self.parts) == 1 else stamps.normalize()
        if part == "clock":
            codes, clocks = (stamps - stamps.normalize()).factorize()
            spelling = "%H:%M:%S" if stamps.second.any() else "%H:%M"
            return (pd.Timestamp(0) + clocks).strftime(spelling)[codes]
        if "week" in self.parts and part in ("year", "week"):
            return stamps.isocalendar()[part].to_numpy(int)
        if isinstance(column, CategoryColumn):
            names = {month_number(name): name for name in [*calendar.month_abbr, *column.levels]}
            return stamps.month.map(names)
        return stamps.hour + 1 if part == "hour ending" else getattr(stamps, part)


def _checked(part: str, column: Any, values: Array) -> Array:
    if isinstance(column, CategoryColumn):
        months = [np.nan, *map(month_number, column.levels), 0]
        values = np.array(months)[values.astype(int)]
    low, high = RANGES.get(part, (-np.inf, np.inf))
    if len(bad := np.flatnonzero((values < low) | (values > high))):
        problem = f"this {part} is not between {low} and {high}. Correct it."
        raise CellError(column.name, int(bad[0]), problem)
    return values


def _first_days(found: dict[str, Array]) -> Array:
    """Of the year, quarter, month or ISO week, in days since 1970."""
    month = found["month"] - 1 if "month" in found else 3 * found.get("quarter", 1) - 3
    months = np.asarray(12 * (found["year"] - 1970) + month * ("week" not in found), int)
    days = months.astype("datetime64[M]").astype("datetime64[D]").astype(float)
    if "week" not in found:
        return days
    # The first week holds 4 January, and 1970 began on a Thursday.
    return days + 3 - (days + 6) % 7 + 7 * (found["week"] - 1)

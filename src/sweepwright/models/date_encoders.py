"""Fitted encoders of dates, which are seconds since 1970."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable
from sweepwright.data.schema import GraphRows, Rows, Schema

DATE_PARTS = ("days since 1970", "hour", "weekday", "day", "month", "days since 1 March")
DAY = 86400.0
# Each with the days that it takes to come round.
CYCLES = dict(zip(DATE_PARTS[1:], (1, 7, 31, 365, 365), strict=True))
CYCLES |= {"daily sine": 1, "daily cosine": 1, "yearly sine": 365, "yearly cosine": 365}


@storable("encode.date_parts")
class DateParts:
    """Splits each date column at `indices` into the first `parts` of `DATE_PARTS`."""

    indices: Array
    parts: int

    def transform(self, rows: Rows) -> Array:
        """The calendar parts: one part of all the dates, then the next."""
        return np.hstack(calendar_parts(rows.values[:, self.indices], np.floor)[: self.parts])

    def to_onnx(self, rows: GraphRows) -> Tensor:
        """Adds the calendar arithmetic to the graph."""
        parts = calendar_parts(rows.values.columns(self.indices), lambda x: x.op("Floor"))
        return rows.values.graph.side_by_side(parts[: self.parts])

    def names(self, schema: Schema) -> list[str]:
        """Names such as "sold (weekday)"."""
        columns = [schema.columns[index].name for index in self.indices]
        return [f"{name} ({part})" for part in DATE_PARTS[: self.parts] for name in columns]


@storable("encode.date_periods")
class DatePeriods:
    """The period of a column's training range that a value is in, counted from 0.

    A later value is in the last period, so that no model carries a slope on by itself. Periods are
    long, lest a model take the chance of the last few days for the future.
    """

    indices: Array
    starts: Array
    widths: Array
    count: int

    def transform(self, rows: Rows) -> Array:
        """Each column's period."""
        periods = np.floor((rows.values[:, self.indices] - self.starts) / self.widths)
        return periods.clip(0, self.count - 1)

    def to_onnx(self, rows: GraphRows) -> Tensor:
        """Adds the periods to the graph."""
        x = rows.values.columns(self.indices)
        periods = ((x - self.starts) / self.widths).op("Floor").clip(0, self.count - 1)
        return x.op("IsNaN").where(x, periods)

    def names(self, schema: Schema) -> list[str]:
        """Names such as "sold (period)"."""
        return [f"{schema.columns[index].name} (period)" for index in self.indices]


@storable("encode.date_cycles")
class DateCycles:
    """The `CYCLES` of the date columns at `indices`, of which those at `kept` are given."""

    indices: Array
    kept: Array

    def transform(self, rows: Rows) -> Array:
        """The kept ones among one cycle of all the dates, then the next."""
        cycles = _cycles(rows.values[:, self.indices], np.floor, np.sin)
        return np.hstack(cycles)[:, self.kept]

    def to_onnx(self, rows: GraphRows) -> Tensor:
        """Adds the calendar arithmetic to the graph."""
        x = rows.values.columns(self.indices)
        cycles = _cycles(x, lambda x: x.op("Floor"), lambda x: x.op("Sin"))
        return x.graph.side_by_side(cycles).columns(self.kept)

    def names(self, schema: Schema) -> list[str]:
        """Names such as "sold (weekday)"."""
        columns = [schema.columns[index].name for index in self.indices]
        names = [f"{name} ({cycle})" for cycle in CYCLES for name in columns]
        return [names[index] for index in self.kept]


@storable("encode.date_differences")
class DateDifferences:
    """The days from each column in `second` to the one in `first`."""

    first: Array
    second: Array

    def transform(self, rows: Rows) -> Array:
        """A column of days for each pair."""
        return (rows.values[:, self.first] - rows.values[:, self.second]) / DAY

    def to_onnx(self, rows: GraphRows) -> Tensor:
        """Adds the differences to the graph."""
        return (rows.values.columns(self.first) - rows.values.columns(self.second)) / DAY

    def names(self, schema: Schema) -> list[str]:
        """Names such as "(shipped - ordered)"."""
        pairs = zip(self.first, self.second, strict=True)
        return [f"({schema.columns[a].name} - {schema.columns[b].name})" for a, b in pairs]


def _cycles(seconds: Any, floor: Callable[[Any], Any], sine: Callable[[Any], Any]) -> list[Any]:
    parts = calendar_parts(seconds, floor)[1:]
    angles = parts[0] * (2 * np.pi / 24), parts[-1] * (2 * np.pi / 365.25)
    # Off the axes, since a sine near zero could fall on either side of a tree's threshold.
    return [*parts, *(sine(angle + phase) for angle in angles for phase in (0.5, 0.5 + np.pi / 2))]


def calendar_parts(seconds: Any, floor: Callable[[Any], Any]) -> list[Any]:
    """The `DATE_PARTS` of times that are given in seconds since 1970.

    This is the Gregorian calendar in plain arithmetic, for NumPy and ONNX. Its years start in
    March.
    """

    def whole(x: Any, unit: float) -> Any:
        return floor(x / unit)

    def rest(x: Any, unit: float) -> Any:
        return x - whole(x, unit) * unit

    days = whole(seconds, DAY)
    of_era = rest(days + 719468.0, 146097.0)
    year = whole(
        of_era - whole(of_era, 1460.0) + whole(of_era, 36524.0) - whole(of_era, 146096.0), 365.0
    )
    of_year = of_era - (year * 365.0 + whole(year, 4.0) - whole(year, 100.0))
    month = whole(of_year * 5.0 + 2.0, 153.0)
    return [
        seconds / DAY,
        rest(seconds, DAY) / 3600.0,
        rest(days + 3.0, 7.0),
        of_year - whole(month * 153.0 + 2.0, 5.0) + 1.0,
        rest(month + 2.0, 12.0) + 1.0,
        of_year,
    ]

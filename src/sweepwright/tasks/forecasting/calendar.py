"""The regular steps that a series' times lie on."""

from typing import Any

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError
from sweepwright.core.storable import storable
from sweepwright.data.dates import DAY, YEAR, show_date

_HOUR, _WEEK = 3600, 7 * DAY
_LONGEST = 2016
SAMPLED_ROWS = 200_000
_NAMES = {
    ("month", 1): "monthly",
    ("month", 3): "quarterly",
    ("month", 12): "yearly",
    ("weekday", 1): "on weekdays",
}
_NAMES |= {("second", _HOUR): "hourly", ("second", DAY): "daily", ("second", _WEEK): "weekly"}
_CYCLES: dict[str, list[float]] = {
    "month": [12],
    "weekday": [5, 261],
    "second": [_HOUR, DAY, _WEEK, 365.25 * DAY],
}


@storable("forecasting.calendar")
class Calendar:
    """Evenly spaced times: position `n` lies at `origin + n * step`.

    Attributes
    ----------
    unit : of `step` and `origin`: "month", "weekday", "second", or a plain "number".
    day : the day of the month, from 0, that monthly times fall on.
    """

    unit: str
    step: float
    origin: float
    day: int = 0

    def __str__(self) -> str:
        plain = f"every {self.step:g}" + ("" if self.unit == "number" else f" {self.unit}s")
        if self.unit == "second" and self.step < _HOUR and self.step % 60 == 0:
            return f"every {self.step / 60:g} minutes"
        if self.step % 1 != 0:
            return plain
        return _NAMES.get((self.unit, int(self.step)), plain)

    @property
    def is_dated(self) -> bool:
        """Whether its times are seconds since 1970, and not plain numbers."""
        return self.unit != "number"

    @property
    def duration(self) -> float:
        """The mean time from one step to the next."""
        return self.step * {"month": YEAR / 12, "weekday": _WEEK / 5}.get(self.unit, 1)

    @property
    def week(self) -> int | None:
        """The steps in a week, if they are shorter and fill it."""
        steps = round(_WEEK / self.duration, 6)
        return int(steps) if self.is_dated and steps % 1 == 0 and 1 < steps <= _LONGEST else None

    def positions(self, times: Array) -> Array:
        """Each time's position, which is a whole number for a time on a step."""
        if self.unit == "month" and self.day == 0:
            times = times + _HOUR  # a midnight that was given in UTC may be off by summer time
        return (_in_units(times, self.unit) - self.origin) / self.step

    def nearest(self, times: Array) -> Array:
        """The position of the step that is nearest to each time."""
        return np.floor(self.positions(times) + 0.5).astype(np.int64)

    def is_day_off(self, times: Array) -> Array:
        """A mask of the weekends, on a calendar of weekdays."""
        if self.unit != "weekday":
            return np.zeros(len(times), bool)
        return ~np.is_busday(_days(times))

    def are_clock_changes(self, repeated: Array) -> bool:
        """Whether these times can be the one hour a year, at night, when clocks go back."""
        if self.unit != "second" or self.step > _HOUR:
            return False
        times = np.unique(repeated)
        distances = np.diff(times)
        is_night = (times + _HOUR) % DAY < 5 * _HOUR
        months = _in_units(times, "month") % 12 + 1
        is_due = is_night & np.isin(months, (2, 3, 4, 9, 10, 11))
        # Regions change on different weekends.
        return bool(is_due.all() and ((distances <= 2 * _HOUR) | (distances > 6 * DAY)).all())

    def times(self, positions: Array) -> Array:
        """The time at each position. Dates are in seconds since 1970."""
        units = np.asarray(positions) * self.step + self.origin
        if self.unit == "month":
            months = units.astype(int).astype("datetime64[M]")
            usual_days = months.astype("datetime64[D]") + np.timedelta64(self.day, "D")
            last_days = months + np.timedelta64(1, "M") - np.timedelta64(1, "D")
            return np.minimum(usual_days, last_days).astype(float) * DAY
        if self.unit == "weekday":
            days = np.busday_offset(np.datetime64(0, "D"), units.astype(int))
            return days.astype(float) * DAY
        return units

    def seasons(self) -> list[int]:
        """The cycles that are worth looking for, in steps."""
        if self.unit == "number":
            return [4, 7, 12, 24, 52]
        lengths = [round(cycle / self.step) for cycle in _CYCLES[self.unit]]
        least = 3 if self.unit == "second" else 2
        return [steps for steps in lengths if least <= steps <= _LONGEST]

    def show(self, time: Any) -> str:
        """A time as text, for a message."""
        return show_date(time) if self.is_dated else f"{time:g}"


def infer_calendar(times: Array, series: Array, is_dated: bool, column: str) -> Calendar:
    """The calendar that the times lie on. Refuses times that are not evenly spaced.

    Parameters
    ----------
    times, series : each row's time, and the index of its series.
    is_dated : whether the times are seconds since 1970, and not plain numbers.
    column : the time column's name, for messages.
    """
    is_sampled = series % -(-len(times) // SAMPLED_ROWS) == 0
    order = np.flatnonzero(is_sampled)[np.lexsort((times[is_sampled], series[is_sampled]))]
    different = np.sort(pd.unique(times))
    within = np.diff(series[order]) == 0

    def usual_step(unit: str) -> float:
        distances = np.diff(_in_units(times[order], unit))[within].round(9)
        if not len(distances := distances[distances > 0]):
            raise InputError(
                f"No series has two different times in {column!r}. "
                "Check forecast.time and forecast.series."
            )
        sizes, counts = np.unique(distances, return_counts=True)
        # Sales on some days only are seldom one day apart, but always whole days.
        is_sparse = len(sizes) > 5 and counts.max() < 0.3 * counts.sum()
        if is_sparse and not (sizes % (DAY if unit == "second" else 1)).any():
            return float(np.gcd.reduce(sizes.astype(np.int64)))
        return float(sizes[counts >= 0.3 * counts.max()][0])

    unit = _unit_of_dates(different, usual_step("second")) if is_dated else "number"
    day = int(days_of_the_month(different).max()) if unit == "month" else 0
    step, units = usual_step(unit), _in_units(times[order], unit)
    # On a step that most rows share, since the first time may be a mistyped one.
    offsets, counts = np.unique((units - units.min()) % step, return_counts=True)
    calendar = Calendar(unit, step, float(units.min() + offsets[counts.argmax()]), day)
    strides = np.diff(calendar.positions(times[order]))
    drift = np.abs(strides - strides.round())[within]
    if (drift > 0.2).mean() > 0.05:
        raise InputError(
            f"The times in {column!r} are not evenly spaced (the usual step is {calendar}). "
            "Sum or average the rows to one for each step."
        )
    return calendar


def _days(seconds: Array) -> Array:
    return (seconds // DAY).astype(np.int64).astype("datetime64[D]")


def _in_units(times: Array, unit: str) -> Array:
    if unit == "month":
        return _days(times).astype("datetime64[M]").astype(float)
    if unit == "weekday":
        return np.busday_count("1970-01-01", _days(times)).astype(float)
    return times


def days_of_the_month(times: Array) -> Array:
    """Counted from 0."""
    days = _days(times)
    return (days - days.astype("datetime64[M]")).astype(int)


def _unit_of_dates(times: Array, step_seconds: float) -> str:
    # A few days' leeway, since the month's last day, or its first working day, moves.
    if step_seconds >= 28 * DAY and np.ptp(days_of_the_month(times)) <= 4:
        return "month"
    if step_seconds == DAY and np.ptp(times) > 2 * _WEEK:
        is_weekday = np.is_busday(_days(times))
        # An odd weekend is a stray, or a rare exception.
        if (~is_weekday).sum() <= 0.02 * is_weekday.sum():
            return "weekday"
    return "second"

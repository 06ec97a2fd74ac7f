"""The regular steps that a series' times lie on."""

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError
from sweepwright.core.storable import storable
from sweepwright.data.dates import DAY, show_date

_HOUR, _WEEK = 3600, 7 * DAY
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
        if self.step % 1 != 0:
            return plain
        return _NAMES.get((self.unit, int(self.step)), plain)

    def positions(self, times: Array) -> Array:
        """Each time's position, which is a whole number for a time on a step."""
        return (_in_units(times, self.unit) - self.origin) / self.step

    def times(self, positions: Array) -> Array:
        """The time at each position. Dates are in seconds since 1970."""
        units = positions * self.step + self.origin
        if self.unit == "month":
            months = units.astype(int).astype("datetime64[M]")
            usual_days = months.astype("datetime64[D]") + self.day
            last_days = (months + 1).astype("datetime64[D]") - 1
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
        return [steps for steps in lengths if 2 <= steps <= 2016]

    def show(self, time: float) -> str:
        """A time as text, for a message."""
        return f"{time:g}" if self.unit == "number" else show_date(time)


def infer_calendar(times: Array, series: Array, is_dated: bool, column: str) -> Calendar:
    """The calendar that the times lie on. Refuses times that are not evenly spaced.

    Parameters
    ----------
    times, series : each row's time, and the index of its series.
    is_dated : whether the times are seconds since 1970, and not plain numbers.
    column : the time column's name, for messages.
    """
    order = np.lexsort((times, series))
    within = np.diff(series[order]) == 0

    def usual_step(unit: str) -> float:
        distances = np.diff(_in_units(times[order], unit))[within]
        if not (distances > 0).any():
            raise InputError(
                f"No series has two different times in {column!r}. "
                "Check forecast.time and forecast.series."
            )
        sizes, counts = np.unique(distances[distances > 0].round(9), return_counts=True)
        return float(sizes[counts >= 0.3 * counts.max()][0])

    unit = _unit_of_dates(times, usual_step("second")) if is_dated else "number"
    day = int(_days_of_the_month(times).max()) if unit == "month" else 0
    calendar = Calendar(unit, usual_step(unit), float(_in_units(times, unit).min()), day)
    strides = np.diff(calendar.positions(times)[order])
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


def _days_of_the_month(times: Array) -> Array:
    days = _days(times)
    return (days - days.astype("datetime64[M]")).astype(int)


def _unit_of_dates(times: Array, step_seconds: float) -> str:
    # A few days' leeway, since the month's last day, or its first working day, moves.
    if step_seconds >= 28 * DAY and np.ptp(_days_of_the_month(times)) <= 4:
        return "month"
    if step_seconds == DAY and np.ptp(times) > 2 * _WEEK and np.is_busday(_days(times)).all():
        return "weekday"
    return "second"

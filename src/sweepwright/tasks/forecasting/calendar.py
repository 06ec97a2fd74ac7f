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
    """Step `n` is `origin + n * step` in `unit`s: a month, a weekday, a second, or a plain number.

    `day` is the day of the month, from 0, that monthly times fall on.
    """

    unit: str
    step: float
    origin: float
    day: int = 0

    def __str__(self) -> str:
        plain = f"every {self.step:g}" + ("" if self.unit == "number" else f" {self.unit}s")
        return _NAMES.get((self.unit, int(self.step)), plain) if self.step % 1 == 0 else plain

    def positions(self, times: Array) -> Array:
        """Whole numbers for times on the steps."""
        return (_in_units(times, self.unit) - self.origin) / self.step

    def times(self, positions: Array) -> Array:
        units = positions * self.step + self.origin
        if self.unit == "month":
            months = units.astype(int).astype("datetime64[M]")
            days = np.minimum(
                months.astype("datetime64[D]") + self.day, (months + 1).astype("datetime64[D]") - 1
            )
            return days.astype(float) * DAY
        return (
            np.busday_offset(np.datetime64(0, "D"), units.astype(int)).astype(float) * DAY
            if self.unit == "weekday"
            else units
        )

    def seasons(self) -> list[int]:
        """The cycles that are worth looking for, in steps."""
        if self.unit == "number":
            return [4, 7, 12, 24, 52]
        cycles = _CYCLES[self.unit]
        return [steps for cycle in cycles if 2 <= (steps := round(cycle / self.step)) <= 2016]

    def show(self, time: float) -> str:
        return f"{time:g}" if self.unit == "number" else show_date(time)


def infer_calendar(times: Array, series: Array, is_dated: bool, column: str) -> Calendar:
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

    unit = "second" if is_dated else "number"
    if is_dated and usual_step(unit) >= 28 * DAY and _fall_on_one_day_of_the_month(times):
        unit = "month"
    elif (
        is_dated
        and usual_step(unit) == DAY
        and np.ptp(times) > 2 * _WEEK
        and np.is_busday(_days(times)).all()
    ):
        unit = "weekday"
    day = (
        int((_days(times) - _days(times).astype("datetime64[M]")).astype(int).max())
        if unit == "month"
        else 0
    )
    calendar = Calendar(unit, usual_step(unit), float(_in_units(times, unit).min()), day)
    positions = calendar.positions(times)
    drift = np.abs(np.diff(positions[order]) - np.diff(positions[order]).round())[within]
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
    return np.busday_count("1970-01-01", _days(times)).astype(float) if unit == "weekday" else times


def _fall_on_one_day_of_the_month(times: Array) -> bool:
    """Within a few days, since the last day, or the first working day, moves."""
    days = _days(times)
    return bool(np.ptp((days - days.astype("datetime64[M]")).astype(int)) <= 4)

"""A country's public holidays, as columns that are known in advance."""

from collections import Counter
from datetime import date
from typing import Any

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError
from sweepwright.core.storable import storable
from sweepwright.data.columns import CategoryColumn, NumberColumn
from sweepwright.data.dates import DAY
from sweepwright.tasks.forecasting.calendar import Calendar

MOST_NAMES = 20
# The step before a holiday has its shopping, and the one after it the lull.
SHIFTS = {"holiday": 0, "holiday next": 1, "holiday before": -1}


@storable("forecasting.holidays")
class Holidays:
    """`country` is a code such as US, or DE-BY with a region. `names` have effects of their own."""

    country: str
    names: list[str]

    @classmethod
    def of(cls, country: str, calendar: Calendar, times: Array) -> Holidays:
        """For a history at these times. Refuses an unknown code, and times that are no dates."""
        if not calendar.is_dated:
            raise InputError("forecast.holidays needs dates, and the times are numbers. Remove it.")
        counts = Counter(_by_day(country, times.min(), times.max()).values())
        return cls(country, [name for name, _ in counts.most_common(MOST_NAMES)])

    def columns(self) -> list[Any]:
        """Describes the layers: how many holidays each step has, and then which."""
        levels = ["none", *self.names, "another"]
        return [
            *(NumberColumn(f"{name}s", "numeric", 0, 1) for name in SHIFTS),
            *(CategoryColumn(name, levels, "", np.zeros(1, int), False) for name in SHIFTS),
        ]

    def layers(self, calendar: Calendar, positions: Array) -> Array:
        """By position and column. A step that is shorter than a day counts as its day."""
        stride = max(1, round(DAY / calendar.step)) if calendar.unit == "second" else 1
        first, last = calendar.times(np.array([positions[0] - stride, positions[-1] + 2 * stride]))
        by_day = _by_day(self.country, first, last)
        days = np.array(list(by_day), "datetime64[D]").astype(float)
        known = {name: code for code, name in enumerate(self.names, 2)}
        codes = np.array([*(known.get(name, len(known) + 2) for name in by_day.values()), 1])
        counts, which = [], []
        for shift in SHIFTS.values():
            starts = calendar.times(positions + shift * stride) // DAY
            ends = np.maximum(calendar.times(positions + shift * stride + 1) // DAY, starts + 1)
            earliest = np.searchsorted(days, starts)
            counts.append(np.searchsorted(days, ends) - earliest)
            which.append(np.where(counts[-1] > 0, codes[earliest], 1))
        return np.column_stack([*counts, *which])


def _by_day(country: str, first: float, last: float) -> dict[date, str]:
    import holidays

    code, _, region = country.strip().upper().replace("_", "-").partition("-")
    years = np.array([first, last]).astype("datetime64[s]").astype("datetime64[Y]").astype(int)
    try:
        found = holidays.country_holidays(
            code, region or None, range(1970 + years[0], 1971 + years[1]), language="en_US"
        )
    except NotImplementedError as error:
        raise InputError(
            f"forecast.holidays is {country!r}: {error}. "
            "Give a country's ISO code, such as US, or one with a region, such as DE-BY."
        ) from None
    return dict(sorted(found.items()))

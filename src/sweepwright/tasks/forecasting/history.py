"""A panel as a method sees it: without units, and without the known columns' effects."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.tasks.forecasting.calendar import Calendar
from sweepwright.tasks.forecasting.effects import Effects
from sweepwright.tasks.forecasting.seasons import Seasons, seasonal_part
from sweepwright.tasks.forecasting.tables import Windows, interpolated, starts_of


@dataclass(frozen=True)
class History:
    """`values` are by series and time, each in units of its own size, or their logarithms.

    `is_zero` marks where the target itself was 0.
    Once its seasons are taken out, `coming` is what they add to, or multiply, the steps ahead.
    """

    values: Array
    ends: Array
    calendar: Calendar
    seasons: Seasons
    reach: int
    is_logged: bool = False
    effects: Effects | None = None
    is_zero: Array | None = None
    coming: Array | float = 0.0
    is_ratio: bool = False

    @cached_property
    def filled(self) -> Array:
        """The values, with missing ones interpolated."""
        return interpolated(self.values)

    @cached_property
    def starts(self) -> Array:
        """Each series' first column."""
        return starts_of(self.values)

    @cached_property
    def usual_length(self) -> int:
        """The steps of a middling series."""
        return int(np.median(self.values.shape[1] - self.starts))

    @cached_property
    def zeros(self) -> Windows:
        """For the share of zeros in any window."""
        marks = 0 if self.is_zero is None else self.is_zero[:, -self.values.shape[1] :]
        return Windows(np.where(np.isnan(self.filled), np.nan, marks))

    def cycles(self, which: str) -> list[int]:
        """Of the cycles that it is long enough for: `all`, the `main` one or `none`."""
        cycles = self.seasons.within(self.values.shape[1])
        return [c for c in cycles if which == "all" or (which == "main" and c == self.seasons.main)]

    def last(self, steps: int) -> History:
        """Its last steps, or eight of its longest cycle if that is more."""
        return replace(
            self, values=self.values[:, -max([steps, *(8 * c for c in self.cycles("all"))]) :]
        )

    def without_seasons(self, which: str, is_ratio: bool, half_life: float) -> History:
        """Seasonally adjusted: by ratios if that is asked for and the values allow it."""
        values, cycles = self.values, self.cycles(which)
        is_ratio = is_ratio and not self.is_logged and bool((values < 0).mean() < 0.1)
        part = seasonal_part(values, self.ends, cycles, self.reach, half_life, is_ratio)
        past, coming = np.hsplit(part, [values.shape[1]])
        adjusted = values / past if is_ratio else values - past
        return replace(self, values=adjusted, coming=coming, is_ratio=is_ratio)

    def without_clear_seasons(self) -> History:
        """Adjusted over many cycles, if it has a clear one. For models that learn the rest."""
        return self.without_seasons("all", True, 10) if self.seasons.main > 1 else self

    def with_seasons(self, forecast: Array) -> Array:
        """A forecast of an adjusted history, as one of the history itself."""
        return forecast * self.coming if self.is_ratio else forecast + self.coming

"""Many series as one matrix, each ending in its last column."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError
from sweepwright.tasks.forecasting.calendar import Calendar
from sweepwright.tasks.forecasting.tuned import FORECASTING

MOST_CELLS = 50_000_000


@dataclass(frozen=True)
class Panel:
    """`values` is NaN where missing and before a series starts. `known` has a layer for each column
    that is known in advance, and `ends` holds the calendar position of each last column."""

    values: Array
    known: Array
    ends: Array
    calendar: Calendar

    def without_last(self, steps: int) -> "Panel":
        kept = self.values.shape[1] - steps
        return replace(
            self, values=self.values[:, :kept], known=self.known[:, :kept], ends=self.ends - steps
        )

    def filled(self) -> Array:
        """Interpolated from this panel alone, so that a back-test sees nothing of its future."""
        return pd.DataFrame(self.values.T).interpolate(limit_direction="forward").to_numpy().T


def build_panel(
    y: Array, known: Array, times: Array, series: Array, names: list[str], calendar: Calendar
) -> Panel:
    positions = np.floor(calendar.positions(times) + 0.5).astype(np.int64)
    repeated = np.flatnonzero(pd.DataFrame({"series": series, "position": positions}).duplicated())
    if len(repeated):
        name = names[series[repeated[0]]]
        where, fix = (
            (f" in the series {name!r}", "")
            if name
            else ("", ", or set forecast.series if the table holds several series")
        )
        raise InputError(
            f"The time {calendar.show(times[repeated[0]])} is repeated{where} ({len(repeated):,} "
            "repeated times in all). "
            f"Keep one row for each time{fix}."
        )
    ends = np.full(len(names), positions.min())
    np.maximum.at(ends, series, positions)
    back = ends[series] - positions
    if (length := int(back.max()) + 1) * len(names) * (1 + known.shape[1]) > MOST_CELLS:
        raise InputError(
            f"The series span {length:,} steps ({calendar}), "
            f"which makes over {MOST_CELLS:,} cells. "
            "Look for a mistyped date, or leave out the oldest rows."
        )
    values, layers = (
        np.full((len(names), length), np.nan),
        np.full((len(names), length, known.shape[1]), np.nan),
    )
    values[series, length - 1 - back], layers[series, length - 1 - back] = y, known
    return Panel(values, layers, ends, calendar)


def infer_season(panel: Panel) -> int:
    """The calendar's cycle that the series repeat most clearly, or 1 for none."""
    values = pd.DataFrame(panel.filled()[:200].T)
    seasons = [season for season in panel.calendar.seasons() if 2 * season <= len(values)]
    strengths = []
    for season in seasons:
        deviations = values - values.rolling(season, center=True).mean()
        spread = deviations.var()
        repeats = (
            (deviations * deviations.shift(season)).mean()
            - (deviations * deviations.shift(season // 2)).mean().clip(lower=0)
        ) / spread
        # The cycle's share of all that a straight line leaves, so that a faint short one does not
        # win.
        strengths.append(
            (
                repeats.mean(),
                (repeats * spread / values.diff(max(seasons)).var().add(spread)).mean(),
            )
        )
    clear = [
        (share, season)
        for season, (repeat, share) in zip(seasons, strengths, strict=True)
        if repeat > FORECASTING.least_autocorrelation
    ]
    if clear:
        return max(clear)[1]
    return seasons[0] if seasons and panel.calendar.unit == "month" else 1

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
    """All series as one matrix, aligned at their ends.

    Attributes
    ----------
    values : by series and time. NaN where a value is missing, and before a series starts.
    known : the same shape, with a layer for each column that is known in advance.
    ends : the calendar position of each series' last column.
    """

    values: Array
    known: Array
    ends: Array
    calendar: Calendar

    def without_last(self, steps: int) -> "Panel":
        """The panel as it stood that many steps earlier."""
        kept = self.values.shape[1] - steps
        return replace(
            self, values=self.values[:, :kept], known=self.known[:, :kept], ends=self.ends - steps
        )

    def filled(self) -> Array:
        """The values, with missing ones interpolated.

        Only this panel is used, so that a back-test sees nothing of its future.
        """
        return pd.DataFrame(self.values.T).interpolate(limit_direction="forward").to_numpy().T


def build_panel(
    y: Array, known: Array, times: Array, series: Array, names: list[str], calendar: Calendar
) -> Panel:
    """The panel of a table's rows. Refuses repeated times, and too long a span.

    Parameters
    ----------
    y, known, times : each row's target, its columns known in advance, and its time.
    series : each row's index in `names`.
    """
    positions = np.floor(calendar.positions(times) + 0.5).astype(np.int64)
    repeated = np.flatnonzero(pd.DataFrame({"series": series, "position": positions}).duplicated())
    if len(repeated):
        name = names[series[repeated[0]]]
        if name:
            where, fix = f" in the series {name!r}", ""
        else:
            where, fix = "", ", or set forecast.series if the table holds several series"
        raise InputError(
            f"The time {calendar.show(times[repeated[0]])} is repeated{where} ({len(repeated):,} "
            "repeated times in all). "
            f"Keep one row for each time{fix}."
        )
    ends = np.full(len(names), positions.min())
    np.maximum.at(ends, series, positions)
    back = ends[series] - positions
    length = int(back.max()) + 1
    if length * len(names) * (1 + known.shape[1]) > MOST_CELLS:
        raise InputError(
            f"The series span {length:,} steps ({calendar}), "
            f"which makes over {MOST_CELLS:,} cells. "
            "Look for a mistyped date, or leave out the oldest rows."
        )
    values = np.full((len(names), length), np.nan)
    layers = np.full((len(names), length, known.shape[1]), np.nan)
    columns = length - 1 - back
    values[series, columns] = y
    layers[series, columns] = known
    return Panel(values, layers, ends, calendar)


def infer_season(panel: Panel) -> int:
    """The calendar's cycle that the series repeat most clearly, or 1 for none."""
    values = pd.DataFrame(panel.filled()[:200].T)
    seasons = [season for season in panel.calendar.seasons() if 2 * season <= len(values)]
    clear = []
    for season in seasons:
        autocorrelation, share = _cycle_strength(values, season, max(seasons))
        if autocorrelation > FORECASTING.least_autocorrelation:
            clear.append((share, season))
    if clear:
        return max(clear)[1]
    return seasons[0] if seasons and panel.calendar.unit == "month" else 1


def _cycle_strength(values: pd.DataFrame, season: int, longest: int) -> tuple[float, float]:
    """A cycle's autocorrelation and its share of the variance, each averaged over the series."""
    deviations = values - values.rolling(season, center=True).mean()
    variance = deviations.var()
    at_full_cycle = (deviations * deviations.shift(season)).mean()
    at_half_cycle = (deviations * deviations.shift(season // 2)).mean().clip(lower=0)
    autocorrelation = (at_full_cycle - at_half_cycle) / variance
    # The share is of all that a straight line leaves, so that a faint short cycle does not win.
    detrended_variance = values.diff(longest).var().add(variance)
    share = autocorrelation * variance / detrended_variance
    return autocorrelation.mean(), share.mean()

"""One regressor for all series, with a row for each origin and step ahead.

Values count from the level at the origin, in units of the series' own moves. So a tree can follow
a trend past anything that it was trained on, and small series look like large ones.

The columns are a stored format: to change them, raise the version of `LagRegression`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.storable import storable
from sweepwright.data.dates import YEAR
from sweepwright.models.fold_model import FoldModel
from sweepwright.tasks.forecasting.calendar import days_of_the_month
from sweepwright.tasks.forecasting.history import History
from sweepwright.tasks.forecasting.series_forecast import SeriesForecast
from sweepwright.tasks.forecasting.tables import Windows, blocks, lagged, mean_of

RECENT_LAGS = 6
WINDOWS = (3, 8, 24, 72)
CYCLES_BACK = 4
EVERYTHING = 10**6
LARGEST = 30
# A series of zeros has not moved, but may do so by a sale of its usual size, which is one.
ZERO_UNIT = 0.25


@dataclass(frozen=True)
class LagRows:
    """By origin, step ahead and column. The first `moves` columns are on the target's scale.

    A prediction `z` stands for `level + unit * z`. `mean` is the series' long-run magnitude.
    """

    values: Array
    moves: int
    level: Array
    unit: Array
    mean: Array

    def linear_terms(self, steps: Array) -> Array:
        """The moves, as they are and fading with the steps ahead, and a constant."""
        moves = np.nan_to_num(self.values[..., : self.moves])
        fading = (steps[..., None] ** -0.5).astype(np.float32)
        return np.concatenate([moves, moves * fading, np.ones_like(moves[..., :1])], axis=-1)


class Lags:
    """Makes the rows of a history. Nothing after a row's origin is used."""

    def __init__(self, history: History, cycles: list[int], has_years: bool) -> None:
        self._history, self._cycles, self._has_years = history, cycles, has_years
        filled = history.filled
        self._values, steps = Windows(filled), filled - lagged(filled, 1)
        self._moves = Windows(np.abs(steps))
        self._zeros = history.zeros
        self._misses = [Windows(np.abs(steps - lagged(steps, size))) for size in cycles]
        moves = mean_of(np.abs(steps), otherwise=0)
        self._least_unit = 0.01 * np.median(moves) + 1e-12
        self._offsets = history.ends - history.ends.min()
        self._crowd = Windows(self._index_of_all(steps)[None])
        self._window = max([4, *cycles[:1]])

    def rows(self, series: Array, origins: Array, steps: Array) -> LagRows:
        """For a column of series and one of origins, and the steps ahead of each in a row."""
        window = self._window

        def mean(last: Array, size: int = 1) -> Array:
            return self._values.mean(series, last, size)

        recent, usual = (self._moves.mean(series, origins, n) for n in (3 * window, EVERYTHING))
        zeros = [self._zeros.mean(series, origins, size) for size in (6, 24, EVERYTHING)]
        unit = np.nan_to_num(recent + usual) / 2 + self._least_unit + ZERO_UNIT * zeros[1]
        level, overall = mean(origins, window), mean(origins, EVERYTHING)
        ages = origins - self._values.starts[series] + 1
        moves = [mean(origins - lag) - level for lag in range(RECENT_LAGS)]
        windows = [*WINDOWS, *(size * times for size in self._cycles[-1:] for times in (1, 4))]
        moves += [mean(origins, size) - level for size in windows] + [overall - level]
        rises = [level - mean(origins - back * window, window) for back in (1, 2)]
        moves += [rise * steps / window for rise in rises]
        moves.append((level - overall) * 2 * steps / np.maximum(ages, window))
        crowd = self._crowd_means(series)
        moves.append(crowd(origins, 2) - crowd(origins, window))
        # A series' own size counts its later steps too, so no column may show it.
        noise = unit if self._history.is_logged else unit / (np.abs(overall) + unit)
        others = [steps, np.log(ages.clip(1, 100)), np.log(noise), np.nan_to_num(recent) / unit]
        others.append(0 * level if self._history.is_logged else level / (np.abs(level) + unit))
        others += zeros
        for size, misses in zip(self._cycles, self._misses, strict=True):
            # About 1.7 for noise, and near 0 for a series that repeats exactly.
            missing = misses.mean(series, origins, CYCLES_BACK * size) / unit
            trust = np.nan_to_num(1 - (missing / 1.7) ** 2).clip(0)
            own = self._seasonal(mean, size, origins, steps)
            moves += [*own, *(move * trust for move in own), *(move * trust**8 for move in own[:3])]
            moves += self._seasonal(crowd, size, origins, steps)[1:2]
            others.append(missing)
        others += self._timing(self._history.ends[series] - self._last + origins + steps)
        values = np.empty((len(moves) + len(others), len(series), steps.shape[1]), np.float32)
        for index, column in enumerate([*(move / unit for move in moves), *others]):
            values[index] = column.clip(-LARGEST, LARGEST) if index < len(moves) else column
        magnitude = (overall.clip(0) + mean(origins, 24).clip(0)) / 2 + 0.1 * zeros[1] + 1e-3
        return LagRows(values.transpose(1, 2, 0), len(moves), level, unit, magnitude)

    @property
    def _last(self) -> int:
        return self._history.values.shape[1] - 1

    def _seasonal(
        self, mean: Callable[[Array, int], Array], size: int, origins: Array, steps: Array
    ) -> list[Array]:
        """What followed this phase in earlier cycles, and how the present differs from then."""
        window, first = self._window, -(-steps // size)
        earlier = [origins - (first + back) * size for back in range(CYCLES_BACK)]
        levels = [mean(then, window) for then in earlier]
        following = [mean(then + steps, 1) - at for then, at in zip(earlier, levels, strict=True)]
        around = [
            mean(np.minimum(then + steps + 1, origins), 3) - at
            for then, at in zip(earlier, levels, strict=True)
        ]
        leads = [
            mean(origins - back * size, 1) - mean(origins - back * size, window)
            for back in range(CYCLES_BACK + 1)
        ]
        return [
            following[0],
            mean_of(np.stack(following), 0),
            leads[0] - leads[1],
            leads[0] - mean_of(np.stack(leads[1:]), 0),
            mean_of(np.stack(around), 0),
        ]

    def _index_of_all(self, steps: Array) -> Array:
        """The series' mean step at each time of the calendar, summed up."""
        is_present = ~np.isnan(steps)
        times = (self._offsets[:, None] + np.arange(steps.shape[1]))[is_present]
        length = self._offsets.max() + steps.shape[1]
        sums = np.bincount(times, steps[is_present], length)
        return (sums / np.bincount(times, minlength=length).clip(1)).cumsum()

    def _crowd_means(self, series: Array) -> Callable[[Array, int], Array]:
        offsets = self._offsets[series]
        return lambda last, size: self._crowd.mean(0 * series, last + offsets, size)

    def _timing(self, positions: Array) -> list[Array]:
        """Worked out once for each time, since many rows share one."""
        calendar, first = self._history.calendar, positions.min()
        span = np.arange(first, positions.max() + 1)
        turns = [span / size for size in self._cycles]
        columns = [turn % 1 for turn in turns]
        if self._has_years:
            seconds = calendar.times(span)
            turns.append(seconds / YEAR)
            columns.append(days_of_the_month(seconds))
        for turn in turns:
            columns += [np.sin(2 * np.pi * turn), np.cos(2 * np.pi * turn)]
        return [column[positions - first] for column in columns]


@storable("forecasting.lag_regression")
class LagRegression:
    """A `regressor` on `Lags`, and on the known columns.

    It predicts what the linear model `base` leaves. With none, it predicts a multiple of the mean.
    """

    cycles: list[int]
    has_years: bool
    base: Array | None
    regressor: FoldModel | None = None

    def forecast(self, history: History) -> SeriesForecast:
        """Keeps the rows, since the known columns are still to come."""
        history = history.without_clear_seasons()
        count, length = history.values.shape
        lags, steps = Lags(history, self.cycles, self.has_years), np.arange(history.reach)[None] + 1
        parts = []
        for part in blocks(count, history.reach, 30_000):
            series = np.arange(count)[part, None]
            rows = lags.rows(series, np.full_like(series, length - 1), steps)
            parts.append(self.inputs(rows, steps))
        values, level, unit = map(np.concatenate, zip(*parts, strict=True))
        unit = np.nan_to_num(unit) * (history.coming if history.is_ratio else 1)
        return SeriesForecast(history.with_seasons(level), unit, values, self.regressor)

    def inputs(self, rows: LagRows, steps: Array) -> tuple[Array, Array, Array]:
        """The regressor's columns, and the level and the unit of its output."""
        zeros = np.zeros(rows.values.shape[:2])
        if self.base is None:
            return rows.values, zeros, zeros + rows.mean
        linear = rows.linear_terms(steps) @ self.base.astype(np.float32)
        values = np.concatenate([rows.values, linear[..., None].astype(np.float32)], axis=-1)
        return values, rows.level + rows.unit * linear, zeros + rows.unit

"""Which series a table has, and where each of them stands."""

from functools import cached_property

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array
from sweepwright.core.storable import storable


def combinations(codes: Array) -> tuple[Array, Array]:
    """Each row's index among the different rows of these category codes, and those in order."""
    index = np.zeros(len(codes), np.int64)
    for column in codes.T:
        index = pd.factorize(index * (column.max(initial=0) + 1) + column, sort=True)[0]
    examples = np.empty(index.max(initial=-1) + 1, int)
    examples[index] = np.arange(len(codes))
    return index, codes[examples]


@storable("forecasting.roster")
class Roster:
    """The series of a panel, in its order.

    Attributes
    ----------
    keys : each one's category codes in the columns that name a series.
    ends : its last position on the calendar.
    delays : how many steps before the others it ends. Negative if it ends after them.
    is_ended : whether that is too long ago to forecast from.
    closed : for each position in a week, whether it is closed then. None if the steps are longer.
    """

    keys: Array
    ends: Array
    delays: Array
    is_ended: Array
    closed: Array | None = None

    @cached_property
    def _index_of(self) -> dict[tuple[int, ...], int]:
        return {tuple(key): index for index, key in enumerate(self.keys.tolist())}

    @cached_property
    def catch_up(self) -> Array:
        """The steps that each needs to reach the start of the common horizon."""
        return np.where(self.is_ended, 0, self.delays.clip(0))

    def horizon_rows(self, chosen: Array, horizon: int) -> tuple[Array, Array]:
        """The series and the steps ahead of each row of these series' coming horizon."""
        steps = self.catch_up[chosen, None] + np.arange(1, horizon + 1)
        return np.repeat(chosen, horizon), steps.ravel()

    def find(self, codes: Array) -> Array:
        """The series of each row of codes, or -1 if it is none of these."""
        index, keys = combinations(codes)
        return np.array([self._index_of.get(tuple(key), -1) for key in keys.tolist()], int)[index]

    def is_closed(self, series: Array, positions: Array) -> Array:
        """Whether each series is closed at its position."""
        if self.closed is None:
            return np.zeros(np.broadcast(series, positions).shape, bool)
        return self.closed[series, positions % self.closed.shape[1]]

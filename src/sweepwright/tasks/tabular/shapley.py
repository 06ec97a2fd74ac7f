"""Shapley values of a whole model over its raw columns, by sampled orders of the columns.

A walk starts at a background row, and takes over the explained row's cells one by one. Each step
is credited to its column. So the effects add up to the prediction, whatever the sample.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from sweepwright.core.arrays import ROUNDING, Array
from sweepwright.core.machine import cpu_limit
from sweepwright.data.schema import Rows, Schema
from sweepwright.models.background import Background

BLOCK_CELLS = 1_000_000
# With more columns than this, a walk is first looked at after so many steps only.
WIDE, STRIDE = 100, 16


class Explainer:
    """Explains the outputs of `predict`, which gives a column for each class or one of numbers."""

    def __init__(
        self, schema: Schema, background: Background, predict: Callable[[Rows], Array]
    ) -> None:
        self._schema, self._predict = schema, predict
        self._rows = background.rows(schema)
        self._outputs = predict(self._rows)
        # With each order reversed too, the interactions of two columns are shared out exactly.
        self._orders = np.vstack([background.orders, background.orders[:, ::-1]]).astype(int)
        self._places = self._orders.argsort(axis=1)
        self._starts = np.tile(np.arange(len(self._rows)), 2)

    def effects(self, rows: Rows, chosen: Array) -> Array:
        """For each row, every input's effect on its `chosen` output, and then the base.

        Each row is computed alone, so that no digit depends on its batch.
        """

        def of_row(index: int) -> Array:
            return self._of_row(rows.take(slice(index, index + 1)), chosen[index])

        if len(rows) < 2:
            found = list(map(of_row, range(len(rows))))
        else:
            with ThreadPoolExecutor(cpu_limit()) as threads:
                found = list(threads.map(of_row, range(len(rows))))
        return np.reshape(found, (len(rows), self._orders.shape[1] + 1))

    def _of_row(self, row: Rows, output: int) -> Array:
        both = Rows.joined([self._rows, row])
        # Taking over a cell that the background row has already changes nothing.
        is_step = np.take_along_axis(self._differences(both)[self._starts], self._orders, axis=1)
        walks, steps = np.nonzero(is_step)
        is_first, is_last = np.diff(walks, prepend=-1) > 0, np.diff(walks, append=len(is_step)) > 0
        starts = self._outputs[self._starts, output]
        outputs_after = partial(self._outputs_after, both, walks, steps, output)
        stride = STRIDE if self._orders.shape[1] > WIDE else 1
        after = _filled_in(outputs_after, is_first | (np.arange(len(walks)) % stride == 0), is_last)
        changes = after - np.where(is_first, starts[walks], np.roll(after, 1))
        changes[np.abs(changes) < ROUNDING * np.abs(after)] = 0
        sums = np.bincount(self._orders[walks, steps], changes, self._orders.shape[1])
        return np.r_[sums / len(starts), starts.mean()]

    def _differences(self, both: Rows) -> Array:
        """Whether each background row differs from the last row, in each input."""
        others, own = both.values[:-1], both.values[-1]
        differs = np.ones((len(others), self._orders.shape[1]), dtype=bool)
        differs[:, : len(own)] = (others != own) & ~(np.isnan(others) & np.isnan(own))
        return differs

    def _outputs_after(
        self, both: Rows, walks: Array, steps: Array, output: int, chosen: Array
    ) -> Array:
        """The output after each of the `chosen` steps."""
        walks, steps = walks[chosen], steps[chosen]
        size = max(1, BLOCK_CELLS // self._orders.shape[1])
        found = []
        for start in range(0, len(walks), size):
            walk, step = walks[start : start + size], steps[start : start + size, None]
            sources = np.where(self._places[walk] <= step, len(both) - 1, self._starts[walk, None])
            found.append(self._predict(self._schema.mixed(both, sources))[:, output])
        return np.concatenate(found)


def _filled_in(outputs_after: Callable[[Array], Array], is_asked: Array, is_last: Array) -> Array:
    """The output after every step, from asking for some and halving each gap in which it moved.

    A model of a wide table uses few of its columns for any one row, so most gaps need no more.
    """
    after, is_known = np.zeros(len(is_last)), is_asked | is_last
    if not len(after):
        return after
    # Every walk ends at the explained row, so one prediction does for all of them.
    asked = np.r_[np.flatnonzero(is_asked & ~is_last), len(after) - 1]
    after[asked] = outputs_after(asked)
    after[is_last] = after[-1]
    while True:
        known = np.flatnonzero(is_known)
        has_moved = np.abs(np.diff(after[known])) > ROUNDING * np.abs(after[known[1:]])
        middles = ((known[:-1] + known[1:]) // 2)[has_moved & (np.diff(known) > 1)]
        if not len(middles):
            return after[known[np.cumsum(is_known) - 1]]
        after[middles], is_known[middles] = outputs_after(middles), True

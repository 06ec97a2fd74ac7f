"""Fills gaps, and remembers where they were."""

from collections.abc import Callable
from functools import partial

import numpy as np

from sweepwright.core.arrays import Array, thinned
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable
from sweepwright.features.base import STATISTIC_ROWS, Lesson, Step


@storable("impute.fill")
class Impute:
    """Adds a 0-or-1 column for each column in `flagged`, since a gap may say something itself."""

    fills: Array
    flagged: Array

    def transform(self, x: Array) -> Array:
        gaps = np.isnan(x)
        filled = np.where(gaps, self.fills, x)
        return (
            np.concatenate([filled, gaps[:, self.flagged]], axis=1) if len(self.flagged) else filled
        )

    def to_onnx(self, x: Tensor) -> Tensor:
        gaps = x.op("IsNaN")
        flags = [gaps.columns(self.flagged).astype(float)] if len(self.flagged) else []
        return x.graph.side_by_side([gaps.where(self.fills, x), *flags])


def _impute(statistic: Callable[..., Array], x: Array, lesson: Lesson) -> list[Step]:
    sample = thinned(x, STATISTIC_ROWS)
    gaps = np.isnan(sample)
    fills = statistic(sample, axis=0)
    for place in np.flatnonzero(gaps.any(axis=0)):
        present = sample[~gaps[:, place], place]
        fills[place] = statistic(present) if len(present) else 0
    return [Impute(fills, np.flatnonzero(gaps.sum(axis=0) >= max(3, 0.005 * len(sample))))]


IMPUTATIONS: dict[str, Callable[[Array, Lesson], list[Step]]] = {
    "median": partial(_impute, np.median),
    "mean": partial(_impute, np.mean),
    "none": lambda x, lesson: [],
}

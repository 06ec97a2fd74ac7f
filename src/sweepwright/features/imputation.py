"""Fills missing values, and remembers where they were."""

from collections.abc import Callable
from functools import partial

import numpy as np

from sweepwright.core.arrays import Array, thinned
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable
from sweepwright.features.base import STATISTIC_ROWS, Step, TrainingData


@storable("impute.fill")
class Impute:
    """Adds a 0-or-1 column for each column in `flagged`, since being missing may matter."""

    fills: Array
    flagged: Array

    def transform(self, x: Array) -> Array:
        missing = np.isnan(x)
        filled = np.where(missing, self.fills, x)
        return (
            np.concatenate([filled, missing[:, self.flagged]], axis=1)
            if len(self.flagged)
            else filled
        )

    def to_onnx(self, x: Tensor) -> Tensor:
        missing = x.op("IsNaN")
        flags = [missing.columns(self.flagged).astype(float)] if len(self.flagged) else []
        return x.graph.side_by_side([missing.where(self.fills, x), *flags])


def _impute(statistic: Callable[..., Array], x: Array, training: TrainingData) -> list[Step]:
    sample = thinned(x, STATISTIC_ROWS)
    missing = np.isnan(sample)
    fills = statistic(sample, axis=0)
    for index in np.flatnonzero(missing.any(axis=0)):
        present = sample[~missing[:, index], index]
        fills[index] = statistic(present) if len(present) else 0
    return [Impute(fills, np.flatnonzero(missing.sum(axis=0) >= max(3, 0.005 * len(sample))))]


IMPUTATIONS: dict[str, Callable[[Array, TrainingData], list[Step]]] = {
    "median": partial(_impute, np.median),
    "mean": partial(_impute, np.mean),
    "none": lambda x, training: [],
}

"""The width of a regressor's interval, row by row."""

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable
from sweepwright.models.intervals import Conformal
from sweepwright.models.predictors.lightgbm import LightGBMTrees


@storable("tabular.spread")
class Spread:
    """A row's expected error, relative to the average, from small trees on the raw columns."""

    trees: LightGBMTrees | None
    indices: Array
    conformal: Conformal
    least: float

    def relative(self, values: Array) -> Array:
        if self.trees is None:
            return np.ones(len(values))
        predicted = self.trees.predict(values[:, self.indices].astype(np.float32))
        return np.maximum(predicted[:, 0], self.least)

    def to_onnx(self, values: Tensor) -> Tensor | None:
        if self.trees is None:
            return None
        return self.trees.to_onnx(values.columns(self.indices).astype(np.float32)).op(
            "Max", self.least
        )

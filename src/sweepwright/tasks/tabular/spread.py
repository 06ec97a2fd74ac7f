"""The width of a regressor's interval, row by row."""

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable
from sweepwright.models.intervals import Conformal
from sweepwright.models.predictors.lightgbm import LightGBMTrees


@storable("tabular.spread")
class Spread:
    """A row's expected error, relative to the average, from small trees on the raw columns.

    Attributes
    ----------
    trees : None gives every row the same width.
    indices : the columns that the trees read.
    conformal : scales the relative error to an interval.
    least : the smallest relative error.
    """

    trees: LightGBMTrees | None
    indices: Array
    conformal: Conformal
    least: float

    def relative(self, values: Array) -> Array:
        """Each row's expected error, where 1 is the average."""
        if self.trees is None:
            return np.ones(len(values))
        predicted = self.trees.predict(values[:, self.indices].astype(np.float32))
        return np.maximum(predicted[:, 0], self.least)

    def to_onnx(self, values: Tensor) -> Tensor | None:
        """The ONNX form of `relative`, or None if every row has the same width."""
        if self.trees is None:
            return None
        x = values.columns(self.indices).astype(np.float32)
        return self.trees.to_onnx(x).op("Max", self.least)

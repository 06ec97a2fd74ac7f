"""Prediction intervals by normalised conformal prediction."""

from typing import Any

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable
from sweepwright.models.predictors.lightgbm import LightGBMTrees


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise InputError(f"The interval is {level:g}, but must lie between 0 and 1, such as 0.9.")


@storable("interval.conformal")
class Conformal:
    """Evenly spaced order statistics of out-of-fold errors, each divided by its expected size."""

    ratios: Array
    rows: int

    def factor(self, level: float) -> float:
        check_level(level)
        share = min(1, level * (self.rows + 1) / self.rows)
        return float(np.quantile(self.ratios, share))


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


def with_interval(prediction: Any, reach: Any) -> dict[str, Any]:
    return {"prediction": prediction, "lower": prediction - reach, "upper": prediction + reach}

"""A numeric target's trend over time, which is taken out for fitting and put back after."""

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable


@storable("trend.damped")
class Trend:
    """A straight line over the training rows' times that flattens out after them.

    Attributes
    ----------
    index : the time's column. A row with no time is taken to be at the `end`.
    end, span : the training rows' last time, and how far they go back.
    rise : the line's change over that span.
    reach : how many spans' rise it goes on to add at most.
    shift : with one, the line is in the logarithm of the target plus this.
    """

    index: int
    end: float
    span: float
    rise: float
    reach: float
    shift: float | None

    def removed(self, y: Array, values: Array) -> Array:
        """The targets of these rows as they would be at the `end`."""
        return self._moved(y, -self._level(values)[:, 0])

    def restored(self, predictions: Array, values: Array) -> Array:
        """The inverse of `removed`, for a column of predictions."""
        return self._moved(predictions, self._level(values))

    def to_onnx(self, predictions: Tensor, values: Tensor) -> Tensor:
        """Adds `restored` to the graph."""
        times = values.columns([self.index])
        spans = (times.op("IsNaN").where(self.end, times) - self.end) / self.span
        beyond = ((spans.op("Max", 0.0) / -self.reach).op("Exp") - 1.0) * -self.reach
        level = (spans.clip(-1, 0) + beyond) * self.rise
        if self.shift is None:
            return predictions + level
        return (predictions + self.shift) * level.op("Exp") - self.shift

    def _level(self, values: Array) -> Array:
        spans = np.nan_to_num((values[:, [self.index]] - self.end) / self.span)
        beyond = (np.exp(np.maximum(spans, 0) / -self.reach) - 1) * -self.reach
        return (spans.clip(-1, 0) + beyond) * self.rise

    def _moved(self, y: Array, level: Array) -> Array:
        return y + level if self.shift is None else (y + self.shift) * np.exp(level) - self.shift

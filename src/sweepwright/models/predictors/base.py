"""What every predictor provides, and the shape of its output."""

from typing import Protocol

import numpy as np

from sweepwright.core.arrays import Array, softmax
from sweepwright.core.graph import Tensor


class Predictor(Protocol):
    """Takes a float32 matrix. Gives a probability for each class, or one column of numbers."""

    def predict(self, x: Array) -> Array:
        """A row of probabilities, or one number, for each row of `x`."""

    def to_onnx(self, x: Tensor) -> Tensor:
        """Adds nodes that compute what `predict` does, as doubles."""

    def cost(self) -> float:
        """Roughly the microseconds that one more row takes. Counted, so that sweeps repeat."""


def as_columns(predicted: Array, classes: int) -> Array:
    """A booster's output in the shape that a `Predictor` gives."""
    return both_classes(predicted) if classes == 2 else predicted.reshape(len(predicted), -1)


def both_classes(positive: Array) -> Array:
    """Two columns of probabilities, from those of the second class."""
    positive = positive.reshape(-1, 1)
    return np.concatenate([1 - positive, positive], axis=1)


def sigmoid(z: Array) -> Array:
    """The logistic function, by way of `tanh`, which cannot overflow."""
    return np.tanh(z * 0.5) * 0.5 + 0.5


def link(scores: Array, classes: int) -> Array:
    """Scores as probabilities, or as they are for a numeric target."""
    if classes == 2:
        return both_classes(sigmoid(scores))
    return softmax(scores) if classes else scores


def link_onnx(scores: Tensor, classes: int) -> Tensor:
    """Adds `link` to the graph."""
    if classes == 2:
        return scores.op("Sigmoid") * np.array([-1.0, 1.0]) + np.array([1.0, 0.0])
    return scores.op("Softmax", axis=1) if classes else scores

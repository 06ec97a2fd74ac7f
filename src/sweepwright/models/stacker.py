"""Adjusts an ensemble's average by a linear function of its members' predictions."""

import numpy as np

from sweepwright.core.arrays import Array, softmax
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable


@storable("ensemble.stacker")
class Stacker:
    """A linear model on an ensemble's members: on their log probabilities, or their numbers.

    Attributes
    ----------
    weights : one for each member, of either sign, and a last one for their average.
    shifts : added to each first: a floor under probabilities, or minus a number's mean.
    has_classes : whether the predictions are probabilities.
    """

    weights: Array
    shifts: Array
    has_classes: bool

    def among(self, members: list[int]) -> Stacker:
        """The stacker with only the members at these indices, and the average."""
        return Stacker(self.weights[[*members, -1]], self.shifts[[*members, -1]], self.has_classes)

    def influence(self, shares: Array) -> Array:
        """About how far each member moves the result, given its share in the average."""
        return self.weights[:-1] + self.weights[-1] * shares

    def terms(self, members: Array, average: Array) -> Array:
        """What the weights multiply, by row, term and output."""
        shifted = np.concatenate([members, average[:, None]], axis=1)
        shifted += self.shifts[:, None]
        return np.log(shifted, out=shifted) if self.has_classes else shifted

    def from_terms(self, terms: Array) -> Array:
        """Probabilities or numbers from the weighted sum of `terms`."""
        scores = self.weights.astype(terms.dtype) @ terms
        return softmax(scores) if self.has_classes else scores - self.shifts[-1]

    def apply(self, members: Array, average: Array) -> Array:
        """The stacked predictions. `members` is by row, member and output."""
        return self.from_terms(self.terms(members, average))

    def to_onnx(self, members: Tensor, average: Tensor) -> Tensor:
        """Adds the terms and their weighted sum to the graph."""
        joined = members.graph.side_by_side([members, average.op("Unsqueeze", [1])])
        shifted = joined + self.shifts[:, None]
        terms = shifted.op("Log") if self.has_classes else shifted
        scores = (terms * self.weights[:, None]).sum(keepdims=False)
        return scores.op("Softmax", axis=1) if self.has_classes else scores - self.shifts[-1]

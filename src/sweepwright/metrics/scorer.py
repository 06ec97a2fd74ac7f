"""Scores predictions against the rows that they were made for."""

from dataclasses import dataclass, replace

import numpy as np

from sweepwright.core.arrays import Array, at_least, take
from sweepwright.metrics.builtin import Metric, confusion, judged_values, row_losses

THRESHOLDS = 200


def floor_of(truth: Array) -> float | None:
    """The least prediction allowed: 0 for a target that was never negative, else None."""
    return 0.0 if truth.min() >= 0 else None


@dataclass(frozen=True)
class Scorer:
    """A metric, bound to the true values of some rows.

    Predictions have a column for each class, or one column of numbers.

    Attributes
    ----------
    positive : which of two classes is the positive one.
    groups : rows with the same number are not independent, and are resampled together.
    least : a number below it is scored as `least`, which is what the model would give.
    """

    metric: Metric
    truth: Array
    weight: Array | None = None
    positive: int = 1
    groups: Array | None = None
    least: float | None = None

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: Array | slice) -> Scorer:
        """A scorer for these rows only."""
        weight, groups = take(self.weight, rows), take(self.groups, rows)
        return replace(self, truth=self.truth[rows], weight=weight, groups=groups)

    def owners(self, least: int) -> Array:
        """Each row's group, counted from 0. With fewer than `least` groups, each row is its own."""
        if self.groups is not None:
            groups, owners = np.unique(self.groups, return_inverse=True)
            if len(groups) >= least:
                return owners
        return np.arange(len(self))

    def unexplained(self, predictions: Array) -> float:
        """Their loss over that of always giving their mean, and at most 1."""
        constant = np.broadcast_to(predictions.mean(axis=0), predictions.shape)
        return min(1.0, self.loss(predictions) / (self.loss(constant) or 1))

    def values(self, predictions: Array) -> Array:
        """Each row's predicted number or, for log loss, the probability of its true class."""
        return judged_values(self.metric.loss, self.truth, predictions)

    def losses(self, values: Array) -> Array:
        """Each row's weighted loss, for one vector of `values` or a stack of them."""
        losses = row_losses(self.metric.loss, self.truth, values)
        return losses if self.weight is None else losses * self.weight

    def loss(self, predictions: Array) -> float:
        """The mean of the metric's smooth stand-in loss."""
        return float(self.losses(self.values(predictions)).mean())

    def score(self, predictions: Array, class_weights: Array | None = None) -> float:
        """The metric's value for these predictions.

        `class_weights` multiply the probabilities before a class is chosen. None tunes them.
        """
        if self.metric.reads == "numbers":
            numbers = at_least(predictions[:, 0].astype(float), self.least)
            series = [self.groups] if self.metric.is_scaled else []
            return self.metric.function(self.truth, numbers, self.weight, *series)
        if self.metric.reads == "classes":
            if class_weights is None:
                class_weights = self.class_weights(predictions)
            predictions = predictions * class_weights
        if self.metric.is_custom:  # it knows its own positive class
            return self.metric.function(self.truth, predictions, self.weight)
        truth, predictions = self._positive_last(predictions)
        if self.metric.reads == "probabilities":
            return self.metric.function(truth, predictions, self.weight)
        counts = confusion(truth, predictions.argmax(axis=1), self.weight, predictions.shape[1])
        return float(self.metric.function(counts))

    def class_weights(self, probabilities: Array) -> Array:
        """The factor for each class's probability that makes the best decisions on these rows."""
        classes = probabilities.shape[1]
        if not self.metric.tunes_threshold:
            return np.ones(classes)
        if classes > 2:
            shares = np.bincount(self.truth, self.weight, classes) + 1.0
            options = [(shares / shares.sum()) ** -power for power in (0, 0.25, 0.5, 0.75, 1)]
            return max(options, key=lambda option: self.score(probabilities, option))
        threshold = self._best_threshold(*self._positive_last(probabilities))
        factors = np.array([threshold, 1 - threshold])
        return factors if self.positive == 1 else factors[::-1].copy()

    def _best_threshold(self, truth: Array, probabilities: Array) -> float:
        scores = probabilities[:, 1].astype(float)
        edges = np.unique(np.r_[0, np.quantile(scores, np.linspace(0, 1, THRESHOLDS)), 1])
        thresholds = (edges[1:] + edges[:-1]) / 2
        cells = np.searchsorted(thresholds, scores) * 2 + truth
        below = np.bincount(cells, self.weight, 2 * len(edges)).reshape(-1, 2).cumsum(axis=0)
        counts = np.stack([below[:-1], below[-1] - below[:-1]], axis=-1)
        losses = self.metric.as_loss(self.metric.function(counts))
        best = np.flatnonzero(losses <= np.min(losses) + 1e-12)
        return float(thresholds[best[len(best) // 2]])

    def _positive_last(self, probabilities: Array) -> tuple[Array, Array]:
        if probabilities.shape[1] == 2 and self.positive == 0:
            return 1 - self.truth, probabilities[:, ::-1]
        return self.truth, probabilities

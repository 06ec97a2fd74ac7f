"""Greedy ensemble selection over out-of-fold predictions (Caruana and others, 2004).

`values` has a row for each trial, with the number that `Scorer.values` takes from each prediction.
"""

import numpy as np

from sweepwright.config.tuned.ensemble import SELECTION
from sweepwright.core.arrays import Array
from sweepwright.metrics.scorer import Scorer


def greedy_weights(scorer: Scorer, values: Array) -> Array:
    """The ensemble weight of each trial, by greedy selection.

    Adds, with replacement, the trial that most lowers the loss of the average.
    """
    counts = np.zeros(len(values))
    total = np.zeros(values.shape[1], values.dtype)
    best_loss, best_counts = np.inf, counts
    options = np.arange(len(values))
    for size in range(1, SELECTION.rounds + 1):
        if size > 1 and len(values) > SELECTION.shortlist:
            # The slope of the loss ranks all trials in one product; only the best few are tried.
            steepest = np.argsort(values @ _slope(scorer, total / (size - 1)), kind="stable")
            options = np.union1d(
                steepest[: SELECTION.shortlist - 2], np.argsort(-counts, kind="stable")[:2]
            )
        losses = scorer.losses((total + values[options]) / size).mean(axis=1)
        chosen = options[losses.argmin()]
        counts[chosen] += 1
        total += values[chosen]
        if losses.min() < best_loss or size == 1:
            best_loss, best_counts = losses.min(), counts.copy()
    return best_counts / best_counts.sum()


def trimmed(scorer: Scorer, values: Array, weights: Array, costs: Array) -> Array:
    """The weights without the members that cost much to predict with and add little."""
    weights = weights.copy()
    while len(members := np.flatnonzero(weights)) > 1:
        shares = weights[members, None].astype(values.dtype)
        average = (shares * values[members]).sum(axis=0)
        without = (average - shares * values[members]) / (1 - shares)
        rises = scorer.losses(without).mean(axis=1) / (scorer.losses(average).mean() + 1e-30) - 1
        cost_shares = costs[members] / costs[members].sum()
        is_hedge = weights[members] > np.maximum(SELECTION.small_weight, 0.6 * cost_shares)
        excess = np.where(is_hedge, np.inf, rises - SELECTION.price_of_speed * cost_shares)
        if excess.min() > 0:
            break
        weights[members[excess.argmin()]] = 0
        weights /= weights.sum()
    return weights


def _slope(scorer: Scorer, average: Array) -> Array:
    if scorer.metric.loss == "log":
        slope = -1 / (average + 1e-3)
        return slope if scorer.weight is None else (slope * scorer.weight).astype(average.dtype)
    step = 1e-3 * (float(np.abs(average - scorer.truth).mean()) or 1.0)
    return scorer.losses(average + step) - scorer.losses(average - step)

"""Fits a `Stacker`: a sparse ridge regression on the trials' out-of-fold predictions.

An average can only land between its members. A negative weight subtracts the error that a weak
trial shares with the strong ones. Losses here are negative log likelihoods summed over the rows,
so that the constants mean the same on any table.
"""

from dataclasses import dataclass, replace

import numpy as np

from sweepwright.config.tuned.ensemble import STACKING
from sweepwright.core.arrays import Array, sample_rows
from sweepwright.metrics.builtin import relative_weights
from sweepwright.metrics.scorer import Scorer
from sweepwright.models.stacker import Stacker

# A share of a term's own curvature. Where the errors are near zero, that dwarfs the ridges in
# `STACKING`, and trials that predict alike would leave nothing to tell their weights apart.
LEAST_RIDGE = 1e-9
MOST_ROWS = 30_000
MOST_CELLS = 300_000


@dataclass(frozen=True)
class StackerFits:
    """A stacker that was fitted on all parts of the rows, and those that cross-fit it.

    `without_part` holds the stackers that were fitted with each part of the rows left out.
    """

    stacker: Stacker
    without_part: list[Stacker]


def fit_stacker(
    scorer: Scorer,
    members: Array,
    average: Array,
    parts: list[Array],
    prices: Array,
    is_small: bool,
) -> StackerFits:
    """Fits a stacker by Newton's method, and one more without each part of the rows.

    Parameters
    ----------
    members : out-of-fold predictions, by row, trial and output.
    average : the plain ensemble's predictions.
    parts : the row indices of each part.
    prices : a trial is kept if it lowers the loss by this share, or if its price is 0.
    is_small : whether the table is small, and so needs a stronger ridge.
    """
    count, has_classes = members.shape[1], scorer.metric.loss == "log"
    shifts = np.full(count + 1, STACKING.trial_floor if has_classes else -scorer.truth.mean())
    shifts[-1] = min(1e-3, 0.1 / len(scorer)) if has_classes else shifts[0]
    start = np.eye(count + 1)[-1]
    stacker = Stacker(start, shifts, has_classes)
    most = min(MOST_ROWS, MOST_CELLS // members.shape[2]) // len(parts)
    parts = [rows[sample_rows(len(rows), most)] for rows in parts]
    terms = [stacker.terms(members[rows], average[rows]) for rows in parts]
    unit = _loss_unit(scorer, average)
    total = scorer.loss(average) * sum(map(len, parts)) / unit
    trial_gains = np.where(prices > 0, np.maximum(STACKING.least_gain, prices * total), 0)
    least = np.append(trial_gains, 0)
    doubt = _doubt(scorer, average) if is_small else 1
    ridge = np.append(np.full(count, STACKING.trial_ridge * doubt), STACKING.average_ridge)
    for step in range(1, STACKING.newton_steps + 1):
        curvatures, pulls = [], []
        for rows, seen in zip(parts, terms, strict=True):
            slope, curvature = _derivatives(scorer.take(rows), seen, stacker.from_terms(seen), unit)
            curvatures.append(curvature)
            pulls.append(curvature @ (stacker.weights - start) - slope)
        curvature, pull = np.sum(curvatures, axis=0), np.sum(pulls, axis=0)
        change = _sparse_ridge(curvature, pull, ridge, least * (step == STACKING.newton_steps))
        stacker = replace(stacker, weights=start + change)
    # This near the optimum the loss is quadratic, so leaving a part out is a subtraction.
    without_part = []
    for own_curvature, own_pull in zip(curvatures, pulls, strict=True):
        change = _sparse_ridge(curvature - own_curvature, pull - own_pull, ridge, least)
        without_part.append(replace(stacker, weights=start + change))
    return StackerFits(stacker, without_part)


def _doubt(scorer: Scorer, average: Array) -> float:
    """Where the ensemble explains little of a small table, its errors are mostly noise."""
    return 1 + STACKING.most_doubt * scorer.unexplained(average) ** 3


def _loss_unit(scorer: Scorer, average: Array) -> float:
    """What a loss is divided by to give a Gaussian or Laplace likelihood."""
    if scorer.metric.loss == "log":
        return 1.0
    return (2 if scorer.metric.loss == "squared" else 1) * scorer.loss(average) or 1.0


def _derivatives(
    scorer: Scorer, terms: Array, predicted: Array, unit: float
) -> tuple[Array, Array]:
    """The slope and curvature of the summed loss, by each term's weight."""
    weight = np.full(len(scorer), 1 / unit) * (1 if scorer.weight is None else scorer.weight)
    errors = predicted.copy()
    if scorer.metric.loss == "log":
        errors[np.arange(len(scorer)), scorer.truth] -= 1
        curvatures = predicted
        terms = terms - terms @ predicted[:, :, None]
    else:
        errors -= scorer.truth[:, None]
        curvatures = np.full_like(errors, 2)
        if scorer.metric.loss != "squared":
            # A parabola through each absolute error, as in reweighted least squares.
            curvatures = 1 / np.maximum(np.abs(errors), 0.3 * np.abs(errors).mean() + 1e-300)
        if scorer.metric.loss == "relative":
            weight *= relative_weights(scorer.truth)
        errors *= curvatures
    flat = terms.swapaxes(0, 1).reshape(terms.shape[1], -1)
    errors = (errors * weight[:, None]).astype(flat.dtype).ravel()
    curvatures = (curvatures * weight[:, None]).astype(flat.dtype).ravel()
    return (flat @ errors).astype(float), ((flat * curvatures) @ flat.T).astype(float)


def _sparse_ridge(curvature: Array, pull: Array, ridge: Array, least: Array) -> Array:
    """Drops, one by one, the term whose gain is furthest below its `least`."""
    ridge = np.maximum(ridge, LEAST_RIDGE * curvature.diagonal())
    penalised, kept = curvature + np.diag(ridge), np.arange(len(pull))
    while True:
        inverse = np.linalg.inv(penalised[np.ix_(kept, kept)])
        weights = inverse @ pull[kept]
        surplus = np.where(least[kept] > 0, weights**2 / inverse.diagonal() / 2 - least[kept], 0)
        if not surplus.min() < 0:
            return np.bincount(kept, weights, len(pull))
        kept = np.delete(kept, surplus.argmin())

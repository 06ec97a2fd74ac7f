"""The winner's expected score on new data, with its interval, beside its rivals."""

import math
from dataclasses import dataclass

import numpy as np

from sweepwright.config.tuned.ensemble import UNCERTAINTY
from sweepwright.core.arrays import Array, at_least
from sweepwright.ensemble.parts import held_out_parts
from sweepwright.metrics.resampling import Z_95, deviations, margin_of, score_or_nan
from sweepwright.metrics.scorer import Scorer


@dataclass(frozen=True)
class Estimate:
    """An expected score on new data, with its 95% interval from `low` to `high`.

    `beats` tells, for each rival, whether the winner is better by more than chance.
    """

    value: float
    low: float
    high: float
    beats: dict[str, bool]


def estimate(
    scorer: Scorer, cross_fitted: Array, rivals: dict[str, Array], optimism: float = 0.0
) -> Estimate:
    """Estimates the winner's score on new data, with a bootstrap interval.

    Parameters
    ----------
    cross_fitted : the winner's predictions, each from a choice that was made without its row.
    rivals : the predictions to compare it with, by name. One must be "baseline".
    optimism : by how much an earlier choice, which was not cross-fitted here, flatters the score.
    """
    metric = scorer.metric
    contenders = [_decided(scorer, predictions) for predictions in (cross_fitted, *rivals.values())]
    unweighted = np.ones(cross_fitted.shape[1])
    scores = np.array([scorer.score(predictions, unweighted) for predictions in contenders])
    scores[0] += metric.as_loss(optimism)
    resampled = UNCERTAINTY.fold_dependence * deviations(scorer, contenders)
    margin = margin_of(scorer, resampled[:, 0].std())

    leads, errors = {}, {}
    for index, name in enumerate(rivals, 1):
        leads[name] = metric.as_loss(scores[index] - scores[0])
        errors[name] = (resampled[:, index] - resampled[:, 0]).std()
    # A noisy baseline makes the lead unsure, but the winner cannot be luckier than its own margin.
    luck = min(_luck_in(leads["baseline"], errors["baseline"]), margin)
    leads["baseline"] -= luck
    value = scores[0] + metric.as_loss(luck)

    below, above = _margins(scorer, cross_fitted, margin)
    ends = [min(value, scores[0]) - below, max(value, scores[0]) + above]
    low, high = np.clip(ends, *metric.bounds)
    beats = {name: bool(leads[name] > Z_95 * errors[name]) for name in rivals}
    return Estimate(float(value), float(low), float(high), beats)


def _margins(scorer: Scorer, cross_fitted: Array, margin: float) -> tuple[float, float]:
    """How far the interval reaches below and above. Unseen large errors widen its worse side."""
    worse = margin
    if scorer.metric.reads == "numbers":
        worse = math.hypot(margin, _tail_risk(scorer, cross_fitted))
    return (worse, margin) if scorer.metric.higher_is_better else (margin, worse)


def _tail_risk(scorer: Scorer, predictions: Array) -> float:
    """How far the score would move if the worst error were the worst of many such tables.

    Resampling never draws an error larger than those seen, and with a long tail most tables lack
    the few that make up much of the true score. Hill's estimator tells how the tail goes on.
    """
    predictions = at_least(predictions.astype(float), scorer.least)
    losses = scorer.losses(predictions[:, 0])
    sizes = np.sqrt(losses) if scorer.metric.loss == "squared" else losses
    ordered = np.sort(sizes[sizes > 0])
    count = math.isqrt(len(ordered))
    if count < 2:
        return 0.0
    start, tail = ordered[-count - 1], ordered[-count:]
    log_unseen = np.log(start) + np.log(tail / start).mean() * np.log(count * UNCERTAINTY.tables)
    stretch = np.exp(np.clip(log_unseen - np.log(tail[-1]), 0, np.log(UNCERTAINTY.most_stretch)))
    worst, stretched = sizes.argmax(), predictions.copy()
    # Upwards, since a floor or a metric of logarithms would not take it downwards.
    stretched[worst] = scorer.truth[worst] + stretch * abs(predictions[worst] - scorer.truth[worst])
    change = score_or_nan(scorer, stretched) - score_or_nan(scorer, predictions)
    return abs(change) if math.isfinite(change) else 0.0


def _luck_in(lead: float, error: float) -> float:
    """A chance pattern of the whole table shows in every fold, so no resampling exposes it.

    A lead over the baseline is therefore shrunk: a faint one wholly, and a clear one hardly at all.
    """
    return min(lead, (UNCERTAINTY.lucky_errors * error) ** 2 / lead) if lead > 0 else 0.0


def _decided(scorer: Scorer, probabilities: Array) -> Array:
    """Applies to each row a threshold that was tuned on other rows."""
    if not scorer.metric.tunes_threshold:
        return probabilities
    weighted = probabilities.astype(float)
    for seen, held in held_out_parts(scorer):
        weighted[held] *= scorer.take(seen).class_weights(probabilities[seen])
    return weighted

"""The winner's expected score on new data, with its interval, beside its rivals."""

from dataclasses import dataclass

import numpy as np

from sweepwright.core.arrays import Array, sample_rows
from sweepwright.core.scoring import Scorer
from sweepwright.ensemble.winner import held_out_parts

RESAMPLES = 60
MOST_RESAMPLED_CELLS = 10_000
Z_95 = 1.96
# Resampling rows leaves out that the folds share training rows, and that the model varies too.
FOLD_DEPENDENCE = 1.25
LUCKY_ERRORS = 1.5


@dataclass(frozen=True)
class Estimate:
    """`beats` tells, for each rival, whether the winner is better by more than chance."""

    value: float
    low: float
    high: float
    beats: dict[str, bool]


def estimate(scorer: Scorer, honest: Array, rivals: dict[str, Array]) -> Estimate:
    metric = scorer.metric
    contenders = [_decided(scorer, predictions) for predictions in (honest, *rivals.values())]
    plain = np.ones(honest.shape[1])
    scores = np.array([scorer.score(predictions, plain) for predictions in contenders])
    rows = sample_rows(len(scorer), max(1000, MOST_RESAMPLED_CELLS // honest.shape[1]))
    if metric.reads == "numbers" or metric.name == "log_loss":
        rows = sample_rows(len(scorer), 2 * MOST_RESAMPLED_CELLS)  # cheap, and heavy-tailed
    sample, generator = scorer.take(rows), np.random.default_rng(0)
    contenders = [predictions[rows] for predictions in contenders]
    owners = (
        np.arange(len(rows))
        if sample.groups is None
        else np.unique(sample.groups, return_inverse=True)[1]
    )
    if (count := owners.max() + 1) < 3:
        owners, count = np.arange(len(rows)), len(rows)
    draws = []
    for _ in range(RESAMPLES):
        copies = np.bincount(generator.integers(count, size=count), minlength=count)[owners]
        drawn = np.repeat(np.arange(len(rows)), copies)
        judge = sample.take(drawn)
        draws.append([judge.score(predictions[drawn], plain) for predictions in contenders])
    usable = np.array([draw for draw in draws if np.isfinite(draw).all()] or [scores.tolist()])
    everyone = (
        len(scorer)
        if scorer.groups is None or count == len(rows)
        else len(np.unique(scorer.groups))
    )
    widening = FOLD_DEPENDENCE * np.sqrt(count / everyone)
    # Even a perfect score leaves room for one mistake.
    floor = 1 / len(scorer) if metric.bounds == (0, 1) else 0
    margin = max(Z_95 * widening * float(usable[:, 0].std()), floor)
    leads = {name: metric.as_loss(scores[i] - scores[0]) for i, name in enumerate(rivals, 1)}
    errors = {
        name: widening * (usable[:, i] - usable[:, 0]).std() for i, name in enumerate(rivals, 1)
    }
    luck = _luck_in(leads["baseline"], errors["baseline"])
    leads["baseline"] -= luck
    value = scores[0] + metric.as_loss(luck)
    ends = [min(value, scores[0]) - margin, max(value, scores[0]) + margin]
    low, high = np.clip(ends, *metric.bounds)
    beats = {name: bool(leads[name] > Z_95 * errors[name]) for name in rivals}
    return Estimate(float(value), float(low), float(high), beats)


def _luck_in(lead: float, error: float) -> float:
    """A chance pattern of the whole table shows in every fold, so no resampling exposes it.

    A lead over the baseline is therefore shrunk: a faint one wholly, and a clear one hardly at all.
    """
    return min(lead, (LUCKY_ERRORS * error) ** 2 / lead) if lead > 0 else 0.0


def _decided(scorer: Scorer, probabilities: Array) -> Array:
    """Applies to each row a threshold that was tuned on other rows."""
    if not scorer.metric.tunes_threshold:
        return probabilities
    leaned = probabilities.astype(float)
    for seen, held in held_out_parts(scorer):
        leaned[held] *= scorer.take(seen).leaning(probabilities[seen])
    return leaned

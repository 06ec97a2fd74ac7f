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
    reach = Z_95 * np.sqrt(count / everyone)
    # Even a perfect score leaves room for one mistake.
    floor = 1 / len(scorer) if metric.bounds == (0, 1) else 0
    margin = max(reach * FOLD_DEPENDENCE * float(usable[:, 0].std()), floor)
    beats = {
        name: bool(
            metric.as_loss(scores[place] - scores[0])
            > reach * (usable[:, place] - usable[:, 0]).std()
        )
        for place, name in enumerate(rivals, 1)
    }
    low, high = np.clip([scores[0] - margin, scores[0] + margin], *metric.bounds)
    return Estimate(float(scores[0]), float(low), float(high), beats)


def _decided(scorer: Scorer, probabilities: Array) -> Array:
    """Applies to each row a threshold that was tuned on other rows."""
    if not scorer.metric.tunes_threshold:
        return probabilities
    leaned = probabilities.astype(float)
    for seen, held in held_out_parts(scorer):
        leaned[held] *= scorer.take(seen).leaning(probabilities[seen])
    return leaned

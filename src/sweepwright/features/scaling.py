"""Puts columns on like scales."""

from collections.abc import Callable

import numpy as np

from sweepwright.config.tuned.training import PREPROCESSING
from sweepwright.core.arrays import Array, thinned
from sweepwright.features.base import TrainingData
from sweepwright.models.steps import Rescale, SignedLog, SoftClip, Step, UnitLength


def rescale(center: Array, spread: Array) -> Rescale:
    """A `Rescale` step that does not scale the columns that are all but constant."""
    varies = spread > 1e-13 * np.abs(center)
    return Rescale(np.nan_to_num(center), np.where(varies, spread, 1.0))


def standardise(x: Array) -> Rescale:
    """The step that gives each column of `x` a mean of 0 and a standard deviation of 1."""
    return rescale(x.mean(axis=0), x.std(axis=0))


def _none(x: Array, training: TrainingData) -> list[Step]:
    """Only moves columns, such as timestamps, whose differences would vanish in float32."""
    low, high = np.fmin.reduce(x), np.fmax.reduce(x)
    far = (np.abs(low) > 1e3 * (high - low)) & (high > low)
    return [Rescale(np.where(far, low, 0.0), np.ones(len(low)))] if far.any() else []


def _robust(x: Array, training: TrainingData) -> list[Step]:
    sample = thinned(x, PREPROCESSING.statistic_rows)
    least, low, middle, high, most = np.quantile(sample, [0, 0.25, 0.5, 0.75, 1], axis=0)
    spread = np.where(high > low, high - low, sample.std(axis=0))
    return [
        rescale(middle, np.where(_is_flag(sample), most - least, spread)),
        SoftClip(PREPROCESSING.soft_limit),
    ]


def _log(x: Array, training: TrainingData) -> list[Step]:
    """A logarithm for columns with a long upper tail, then standard scores."""
    sample = thinned(x, PREPROCESSING.statistic_rows // 4)
    origin, deviation = sample.min(axis=0), sample.std(axis=0)
    unit = 100 * deviation  # so large that the logarithm is a straight line
    scores = standardise(sample).transform(sample)
    for index in np.flatnonzero((scores * scores * scores).mean(axis=0) > 1):
        above = sample[:, index] - origin[index]
        unit[index] = np.quantile(above[above > 0], 0.25)
    first = rescale(origin, unit)
    logs = SignedLog().transform(first.transform(sample))
    spread = np.where(_is_flag(sample), np.ptp(logs, axis=0), logs.std(axis=0))
    return [
        first,
        SignedLog(),
        rescale(logs.mean(axis=0), spread),
        SoftClip(2 * PREPROCESSING.soft_limit),
    ]


def _is_flag(x: Array) -> Array:
    return ((x == x.min(axis=0)) | (x == x.max(axis=0))).all(axis=0)


SCALINGS: dict[str, Callable[[Array, TrainingData], list[Step]]] = {
    "none": _none,
    "standard": lambda x, training: [standardise(x)],
    "min_max": lambda x, training: [rescale(x.min(axis=0), np.ptp(x, axis=0))],
    "mean": lambda x, training: [rescale(x.mean(axis=0), np.ptp(x, axis=0))],
    "unit_length": lambda x, training: [UnitLength()],
    "robust": _robust,
    "log": _log,
}

"""More columns: ramps that let a network turn sharply, and rotations that let a tree cut
slantwise."""

from collections.abc import Callable

import numpy as np

from sweepwright.config.tuned.training import PREPROCESSING
from sweepwright.core.arrays import Array, thinned
from sweepwright.features.base import TrainingData
from sweepwright.features.selection import principal_axes
from sweepwright.models.steps import Project, Ramps, Step

MOST_RAMP_CELLS = 20_000_000


def _piecewise(x: Array, training: TrainingData) -> list[Step]:
    ordered = np.sort(thinned(x, PREPROCESSING.statistic_rows), axis=0)
    varied = np.flatnonzero((np.diff(ordered, axis=0) != 0).sum(axis=0) > 1)
    most_ramps = min(PREPROCESSING.most_ramps, MOST_RAMP_CELLS // len(training.rows))
    affordable = most_ramps // max(1, len(varied))
    bins = min(int(np.clip(len(x) // 300, 8, 32)), affordable)
    if bins < 2 or not len(varied):
        return []
    knots = ordered[np.linspace(0, len(ordered) - 1, bins + 1).astype(int)][:, varied].T
    widths = np.diff(knots, axis=1)
    wide = widths > 1e-9 * np.ptp(knots, axis=1, keepdims=True)
    indices = np.broadcast_to(varied[:, None], widths.shape)[wide]
    return [Ramps(indices, (knots[:, :-1] + widths / 2)[wide], widths[wide])]


def _rotation(x: Array, training: TrainingData) -> list[Step]:
    """Principal components, and the directions along which a linear model finds the target."""
    from sklearn.linear_model import ridge_regression

    sample = thinned(x, PREPROCESSING.statistic_rows)
    signals = thinned(
        thinned(training.signals, PREPROCESSING.fitted_rows), PREPROCESSING.statistic_rows
    )
    center = sample.mean(axis=0)
    axes = [principal_axes(sample, PREPROCESSING.rotations)[0]]
    if signals.shape[1] and len(sample) > 10 * x.shape[1]:
        weights = ridge_regression(sample - center, signals, alpha=1.0)
        axes.append(weights.reshape(signals.shape[1], -1).T)
    return [Project(center, np.hstack(axes), beside=True)]


EXPANSIONS: dict[str, Callable[[Array, TrainingData], list[Step]]] = {
    "none": lambda x, training: [],
    "piecewise": _piecewise,
    "rotation": _rotation,
}

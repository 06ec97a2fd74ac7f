"""Fits the temperature that makes probabilities mean what they say."""

import numpy as np

from sweepwright.config.tuned.ensemble import SELECTION
from sweepwright.core.arrays import Array, sample_rows, take
from sweepwright.models.calibration import Calibration

MOST_CELLS = 100_000


def calibrate(probabilities: Array, truth: Array, weight: Array | None) -> Calibration:
    """Fits temperature scaling by log loss, with a prior that favours no change."""
    from scipy.optimize import minimize_scalar

    floor = min(1e-3, 0.1 / len(truth))
    rows = sample_rows(len(truth), max(2000, MOST_CELLS // probabilities.shape[1]))
    logs = np.log(probabilities[rows].astype(np.float32) + np.float32(floor))
    true_logs, weight = logs[np.arange(len(rows)), truth[rows]], take(weight, rows)

    def loss(power: float) -> float:
        losses = np.log(np.exp(logs * float(power)).sum(axis=1)) - true_logs * float(power)
        penalty = SELECTION.calibration_prior_rows / len(truth) * (power - 1) ** 2
        return np.average(losses.astype(float), weights=weight) + penalty

    best = minimize_scalar(loss, bounds=(0.2, 3), method="bounded", options={"xatol": 0.005})
    return Calibration(float(best.x), floor)

"""Fits the scale that a numeric target is trained on."""

import numpy as np

from sweepwright.config.tuned.training import PREPROCESSING
from sweepwright.core.arrays import Array
from sweepwright.models.target_scale import TargetScale, transform_target

TARGET_TRANSFORMS = ("none", "log", "sqrt")


def fit_target_scale(y: Array, transform: str) -> TargetScale:
    """Fits the shift, standardisation and limits for one of `TARGET_TRANSFORMS`."""
    least, shift = float(y.min()), 0.0
    if transform == "sqrt":
        shift = max(0.0, -least)
    elif transform == "log" and least <= 0:
        shift = 0.1 * float(np.mean(y - least) or 1) - least
    transformed = transform_target(y + shift, transform)
    spread = float(transformed.std()) or 1.0
    reach = PREPROCESSING.target_reach * spread
    low = float(transformed.min()) - reach
    high = float(transformed.max()) + reach
    if transform == "sqrt":
        low = max(low, 0.0)
    return TargetScale(transform, shift, float(transformed.mean()), spread, low, high)


def is_skewed(y: Array) -> bool:
    """Whether the target is never negative and has a long upper tail, as amounts do."""
    scores = (y - y.mean()) / (y.std() or 1)
    return bool(y.min() >= 0 and np.mean(scores**2 * scores) > PREPROCESSING.skewness)

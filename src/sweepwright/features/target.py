"""Puts a numeric target on the scale that models train on, and their output back on its own."""

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable

TARGET_TRANSFORMS = ("none", "log", "sqrt")
# How far past the training range, in standard deviations, an exponent may go.
REACH = 0.5


@storable("scale.target")
class TargetScale:
    """`gain` undoes the shortfall that comes from averaging on a bent scale."""

    bend: str
    shift: float
    center: float
    spread: float
    low: float
    high: float
    gain: float = 1.0

    def forward(self, y: Array) -> Array:
        return (_bent(y + self.shift, self.bend) - self.center) / self.spread

    def back(self, z: Array) -> Array:
        bent = z.astype(float) * self.spread + self.center
        if self.bend == "none":
            return bent
        bent = bent.clip(self.low, self.high)
        return (np.exp(bent) if self.bend == "log" else bent * bent) * self.gain - self.shift

    def to_onnx(self, z: Tensor) -> Tensor:
        bent = z * self.spread + self.center
        if self.bend == "none":
            return bent
        bent = bent.clip(self.low, self.high)
        return (bent.op("Exp") if self.bend == "log" else bent * bent) * self.gain - self.shift


def fit_target_scale(y: Array, bend: str) -> TargetScale:
    least, shift = float(y.min()), 0.0
    if bend == "sqrt":
        shift = max(0.0, -least)
    elif bend == "log" and least <= 0:
        shift = 0.1 * float(np.mean(y - least) or 1) - least
    bent = _bent(y + shift, bend)
    spread = float(bent.std()) or 1.0
    low, high = float(bent.min()) - REACH * spread, float(bent.max()) + REACH * spread
    return TargetScale(
        bend, shift, float(bent.mean()), spread, max(low, 0.0) if bend == "sqrt" else low, high
    )


def _bent(y: Array, bend: str) -> Array:
    if bend == "none":
        return y
    return np.log(np.maximum(y, 1e-300)) if bend == "log" else np.sqrt(np.maximum(y, 0))

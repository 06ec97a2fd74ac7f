"""Puts a numeric target on the scale that models train on, and their output back on its own."""

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable


@storable("scale.target")
class TargetScale:
    """`smearing` undoes the shortfall that comes from averaging on a transformed scale."""

    transform: str
    shift: float
    center: float
    spread: float
    low: float
    high: float
    smearing: float = 1.0

    def forward(self, y: Array) -> Array:
        return (transform_target(y + self.shift, self.transform) - self.center) / self.spread

    def back(self, z: Array) -> Array:
        transformed = z.astype(float) * self.spread + self.center
        if self.transform == "none":
            return transformed
        transformed = transformed.clip(self.low, self.high)
        return (
            np.exp(transformed) if self.transform == "log" else transformed * transformed
        ) * self.smearing - self.shift

    def to_onnx(self, z: Tensor) -> Tensor:
        transformed = z * self.spread + self.center
        if self.transform == "none":
            return transformed
        transformed = transformed.clip(self.low, self.high)
        return (
            transformed.op("Exp") if self.transform == "log" else transformed * transformed
        ) * self.smearing - self.shift


def transform_target(y: Array, transform: str) -> Array:
    if transform == "none":
        return y
    return np.log(np.maximum(y, 1e-300)) if transform == "log" else np.sqrt(np.maximum(y, 0))

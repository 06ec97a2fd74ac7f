"""Puts a numeric target on the scale that models train on, and their output back on its own."""

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable


@storable("scale.target")
class TargetScale:
    """A transform and standardisation of a numeric target, with its inverse.

    Attributes
    ----------
    transform : "none", "log" or "sqrt".
    shift : added to the target first, to bring it into the transform's domain.
    center, spread : standardise the transformed target.
    low, high : limit a prediction before a logarithm or a root is undone.
    smearing : undoes the shortfall that comes from averaging on a transformed scale.
    """

    transform: str
    shift: float
    center: float
    spread: float
    low: float
    high: float
    smearing: float = 1.0

    def forward(self, y: Array) -> Array:
        """The target on the training scale."""
        return (transform_target(y + self.shift, self.transform) - self.center) / self.spread

    def back(self, z: Array) -> Array:
        """A model's output in the target's own units."""
        transformed = z.astype(float) * self.spread + self.center
        if self.transform == "none":
            return transformed
        transformed = transformed.clip(self.low, self.high)
        shifted = np.exp(transformed) if self.transform == "log" else transformed * transformed
        return shifted * self.smearing - self.shift

    def to_onnx(self, z: Tensor) -> Tensor:
        """Adds `back` to the graph."""
        transformed = z * self.spread + self.center
        if self.transform == "none":
            return transformed
        transformed = transformed.clip(self.low, self.high)
        shifted = transformed.op("Exp") if self.transform == "log" else transformed * transformed
        return shifted * self.smearing - self.shift


def transform_target(y: Array, transform: str) -> Array:
    """Applies "none", "log" or "sqrt". A value outside the domain is moved to its edge."""
    if transform == "none":
        return y
    return np.log(np.maximum(y, 1e-300)) if transform == "log" else np.sqrt(np.maximum(y, 0))

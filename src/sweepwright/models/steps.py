"""Fitted steps, each of which makes one matrix from another."""

from typing import Protocol

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable


class Step(Protocol):
    """Makes one matrix of doubles from another."""

    def transform(self, x: Array) -> Array:
        """The matrix after this step."""

    def to_onnx(self, x: Tensor) -> Tensor:
        """Adds nodes that compute what `transform` does."""


@storable("impute.fill")
class Impute:
    """Replaces each column's missing values with its entry in `fills`.

    Adds a 0-or-1 column for each column in `flagged`, since being missing may matter.
    """

    fills: Array
    flagged: Array

    def transform(self, x: Array) -> Array:
        """The filled columns, then the flags."""
        missing = np.isnan(x)
        filled = np.where(missing, self.fills, x)
        if not len(self.flagged):
            return filled
        return np.concatenate([filled, missing[:, self.flagged]], axis=1)

    def to_onnx(self, x: Tensor) -> Tensor:
        """Adds the filling and the flags to the graph."""
        missing = x.op("IsNaN")
        flags = [missing.columns(self.flagged).astype(float)] if len(self.flagged) else []
        return x.graph.side_by_side([missing.where(self.fills, x), *flags])


@storable("scale.affine")
class Rescale:
    """Shifts and scales each column."""

    center: Array
    spread: Array

    def transform(self, x: Array) -> Array:
        """Subtracts `center` and divides by `spread`."""
        return (x - self.center) / self.spread

    def to_onnx(self, x: Tensor) -> Tensor:
        """Adds the subtraction and the division to the graph."""
        return (x - self.center) / self.spread


@storable("scale.soft_clip")
class SoftClip:
    """Bends values towards plus or minus `limit`, so that an outlier cannot dominate."""

    limit: float

    def transform(self, x: Array) -> Array:
        """Keeps small values nearly as they are, and all within the limit."""
        return x / np.sqrt(x * x / self.limit**2 + 1.0)

    def to_onnx(self, x: Tensor) -> Tensor:
        """Adds the soft clipping to the graph."""
        return x / (x * x / self.limit**2 + 1.0).op("Sqrt")


@storable("scale.signed_log")
class SignedLog:
    """A logarithm that also takes zero and negative values."""

    def transform(self, x: Array) -> Array:
        """`sign(x) * log(|x| + 1)`."""
        return np.sign(x) * np.log(np.abs(x) + 1.0)

    def to_onnx(self, x: Tensor) -> Tensor:
        """Adds the signed logarithm to the graph."""
        return x.op("Sign") * (x.op("Abs") + 1.0).op("Log")


@storable("scale.unit_length")
class UnitLength:
    """Scales each row to a Euclidean length of one."""

    def transform(self, x: Array) -> Array:
        """Divides each row by its length. A row of zeros stays as it is."""
        return x / np.sqrt((x * x).sum(axis=1, keepdims=True) + 1e-300)

    def to_onnx(self, x: Tensor) -> Tensor:
        """Divides each row by its length in the graph."""
        return x / ((x * x).sum() + 1e-300).op("Sqrt")


@storable("select.columns")
class Keep:
    """Selects the columns at `indices`."""

    indices: Array

    def transform(self, x: Array) -> Array:
        """The matrix without the other columns."""
        return x.take(self.indices, axis=1)

    def to_onnx(self, x: Tensor) -> Tensor:
        """Gathers the kept columns in the graph."""
        return x.columns(self.indices)


@storable("select.projection")
class Project:
    """Projects the centred rows onto the columns of `axes`.

    With `beside`, the projections are added to the columns instead of replacing them.
    """

    center: Array
    axes: Array
    beside: bool = False

    def transform(self, x: Array) -> Array:
        """The projections, after the original columns if `beside`."""
        projected = (x - self.center) @ self.axes
        return np.concatenate([x, projected], axis=1) if self.beside else projected

    def to_onnx(self, x: Tensor) -> Tensor:
        """Adds the centring and the projection to the graph."""
        projected = (x - self.center) @ self.axes
        return x.graph.side_by_side([x, projected]) if self.beside else projected


@storable("expand.ramps")
class Ramps:
    """Adds a column for each quantile bin that rises from -0.5 to 0.5 across the bin."""

    indices: Array
    middles: Array
    widths: Array

    def transform(self, x: Array) -> Array:
        """The original columns, then the ramps."""
        ramps = x.take(self.indices, axis=1)
        ramps -= self.middles
        ramps /= self.widths
        return np.concatenate([x, ramps.clip(-0.5, 0.5, out=ramps)], axis=1)

    def to_onnx(self, x: Tensor) -> Tensor:
        """Appends the ramps in the graph."""
        ramps = (x.columns(self.indices) - self.middles) / self.widths
        return x.graph.side_by_side([x, ramps.clip(-0.5, 0.5)])

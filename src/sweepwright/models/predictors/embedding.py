"""A network's periodic embedding. Its arrays are by column, frequency and row."""

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable


@storable("predict.periodic_embedding")
class PeriodicEmbedding:
    """Appends a few mixes of cosines for each column in `indices`."""

    indices: Array
    frequencies: Array
    phases: Array
    mix: Array

    def angles(self, x: Array) -> Array:
        """The cosines' arguments, by column, frequency and row."""
        angles = self.frequencies * x.T[self.indices, None]
        angles += self.phases
        return angles

    def beside(self, x: Array, cosines: Array) -> Array:
        """`x` with the mixes of these cosines appended."""
        return np.concatenate([x, (self.mix @ cosines).reshape(-1, len(x)).T], axis=1)

    def transform(self, x: Array) -> Array:
        """`x` with its embedding appended."""
        return self.beside(x, np.cos(self.angles(x)))

    def to_onnx(self, x: Tensor) -> Tensor:
        """Appends the mixes of cosines in the graph."""
        columns = x.op("Transpose").op("Gather", self.indices[:, None].astype(np.int64))
        cosines = (columns * self.frequencies + self.phases).op("Cos")
        mixed = (x.graph.tensor(self.mix) @ cosines).op("Flatten", axis=2)
        return x.graph.side_by_side([x, mixed.op("Transpose")])

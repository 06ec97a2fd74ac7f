"""A vote among the nearest training rows."""

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable

BLOCK_CELLS = 2_000_000


@storable("predict.neighbours")
class Neighbours:
    """A vote among the `count` nearest training rows.

    `lengths` holds each row's squared length, plus a trace that grows with its index. That settles
    ties, which scikit-learn and its ONNX converter settle differently.
    """

    rows: Array
    lengths: Array
    targets: Array
    weight: Array
    count: int
    by_distance: bool

    def predict(self, x: Array) -> Array:
        """The weighted mean of each row's neighbours' targets."""
        step, rows = max(1, BLOCK_CELLS // len(self.rows)), self.rows.T * np.float64(-2)
        return np.vstack(
            [self._vote(x[i : i + step].astype(float), rows) for i in range(0, len(x), step)]
        )

    def _vote(self, x: Array, rows: Array) -> Array:
        squares = x @ rows + self.lengths
        nearest = squares.argpartition(self.count - 1, axis=1)[:, : self.count]
        votes = self.weight[nearest]
        if self.by_distance:
            own_lengths = (x * x).sum(axis=1, keepdims=True)
            squares = np.take_along_axis(squares, nearest, axis=1) + own_lengths
            votes = votes / np.sqrt(np.abs(squares))
        shares = votes / votes.sum(axis=1, keepdims=True)
        return np.einsum("ij,ijk->ik", shares, self.targets[nearest])

    def to_onnx(self, x: Tensor) -> Tensor:
        """Adds the search and the vote, with the training rows, to the graph."""
        graph, x = x.graph, x.astype(float)
        squares = x @ (self.rows.T * np.float64(-2)) + self.lengths
        squares, nearest = graph.op_with_outputs("TopK", 2, squares, [self.count], largest=0)
        votes = graph.op("Gather", self.weight, nearest)
        if self.by_distance:
            votes = votes / (squares + (x * x).sum()).op("Abs").op("Sqrt")
        shares = (votes / votes.sum()).op("Unsqueeze", [2])
        targets = graph.op("Gather", self.targets, nearest).astype(float)
        return (shares * targets).sum(keepdims=False)

    def cost(self) -> float:
        """Microseconds per row, as estimated from the size of the training matrix."""
        return self.rows.size / 5000

"""Nearest neighbours. The model holds the training rows, so it runs only when named."""

import numpy as np

from sweepwright.algorithms.base import SCALED_STEPS, Family, Fit, FitRequest
from sweepwright.core.arrays import Array
from sweepwright.core.graph import Tensor
from sweepwright.core.space import COUNT, Hyperparameter, Params, Range, one_of
from sweepwright.core.storable import storable

BLOCK_CELLS = 2_000_000


@storable("predict.neighbours")
class Neighbours:
    """`lengths` holds each row's squared length, plus a trace that grows with its position.

    That settles ties, which scikit-learn and its ONNX converter settle differently.
    """

    rows: Array
    lengths: Array
    targets: Array
    weight: Array
    count: int
    by_distance: bool

    def predict(self, x: Array) -> Array:
        step, rows = max(1, BLOCK_CELLS // len(self.rows)), self.rows.T * np.float64(-2)
        return np.vstack(
            [self._vote(x[i : i + step].astype(float), rows) for i in range(0, len(x), step)]
        )

    def _vote(self, x: Array, rows: Array) -> Array:
        squares = x @ rows + self.lengths
        nearest = squares.argpartition(self.count - 1, axis=1)[:, : self.count]
        votes = self.weight[nearest]
        if self.by_distance:
            squares = np.take_along_axis(squares, nearest, axis=1) + (x * x).sum(
                axis=1, keepdims=True
            )
            votes = votes / np.sqrt(np.abs(squares))
        return np.einsum(
            "ij,ijk->ik", votes / votes.sum(axis=1, keepdims=True), self.targets[nearest]
        )

    def to_onnx(self, x: Tensor) -> Tensor:
        graph, x = x.graph, x.astype(float)
        squares = x @ (self.rows.T * np.float64(-2)) + self.lengths
        squares, nearest = graph.op_with_outputs("TopK", 2, squares, [self.count], largest=0)
        votes = graph.op("Gather", self.weight, nearest)
        if self.by_distance:
            votes = votes / (squares + (x * x).sum()).op("Abs").op("Sqrt")
        shares = (votes / votes.sum()).op("Unsqueeze", [2])
        return (shares * graph.op("Gather", self.targets, nearest).astype(float)).sum(
            keepdims=False
        )

    def cost(self) -> float:
        return self.rows.size / 5000


def fit(params: Params, request: FitRequest) -> Fit:
    x, y = request.train.x, request.train.y
    lengths = (x.astype(float) ** 2).sum(axis=1)
    lengths += np.linspace(1, 2, len(x)) * 1e-7 * (lengths.mean() or 1)
    targets = y[:, None] == np.arange(request.classes) if request.classes else y[:, None]
    weight = np.ones(len(y)) if request.train.weight is None else request.train.weight
    count, by_distance = min(params["n_neighbors"], len(y)), params["weights"] == "distance"
    return Fit(Neighbours(x, lengths, targets.astype(np.float32), weight, count, by_distance))


FAMILY = Family(
    "knn",
    fit,
    {
        "n_neighbors": Hyperparameter(10, COUNT, Range(1, 100, log=True, integer=True)),
        "weights": one_of("distance", "uniform"),
    },
    steps=SCALED_STEPS,
    searched_steps={"scaling": ("standard", "robust", "min_max")},
    first_rows=20_000,
)

"""Columns made from pairs of the most useful numbers and categories."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from sweepwright.core.arrays import Array, sample_rows
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable
from sweepwright.data.schema import GraphRows, Rows, Schema
from sweepwright.features.base import Encoded, TrainingData
from sweepwright.features.encoding import tabulate, target_means

MOST_USEFUL = 6


@storable("encode.pairs")
class ArithmeticPairs:
    """Differences, products and ratios. One of the size `largest`, as from a zero, is missing."""

    first: Array
    second: Array
    largest: float = 1e30

    def transform(self, rows: Rows) -> Array:
        a, b = rows.values.take(self.first, axis=1), rows.values.take(self.second, axis=1)
        with np.errstate(all="ignore"):
            pairs = np.concatenate([a - b, a * b, a / b], axis=1)
        return np.where(np.abs(pairs) < self.largest, pairs, np.nan)

    def to_onnx(self, rows: GraphRows) -> Tensor:
        a, b = rows.values.columns(self.first), rows.values.columns(self.second)
        pairs = a.graph.side_by_side([a - b, a * b, a / b])
        return pairs.op("Abs").op("Less", self.largest).where(pairs, np.nan)

    def names(self, schema: Schema) -> list[str]:
        pairs = [
            (schema.columns[a].name, schema.columns[b].name)
            for a, b in zip(self.first, self.second, strict=True)
        ]
        return [f"({a} {sign} {b})" for sign in "-*/" for a, b in pairs]


def arithmetic_pairs(training: TrainingData) -> list[Encoded]:
    indices = training.indices("numeric")
    if len(indices) < 2:
        return []
    useful = _most_useful(training, indices, lambda rows: training.rows.values[rows][:, indices])
    encoder = ArithmeticPairs(*np.array(list(combinations(useful, 2))).T.copy())
    return [(encoder, None)]


def category_crosses(training: TrainingData) -> list[Encoded]:
    indices = training.indices("categorical")
    if len(indices) > MOST_USEFUL:
        codes = (training.rows.values[:, index].astype(int) for index in indices)
        means = [target_means(training, column, column.max() + 1)[1][:, 0] for column in codes]
        indices = _most_useful(
            training, indices, lambda rows: np.column_stack([m[rows] for m in means])
        )
    return tabulate(training, list(combinations(indices, 2)), "target mean", target_means)


def _most_useful(
    training: TrainingData, indices: list[int], columns: Callable[[Array], Array]
) -> list[int]:
    from sklearn.tree import DecisionTreeRegressor

    if len(indices) <= MOST_USEFUL or training.y is None:
        return indices[:MOST_USEFUL]
    importance = np.zeros(len(indices))
    for seed in range(4):
        rows = sample_rows(len(training.rows), 2000, seed)
        tree = DecisionTreeRegressor(min_samples_leaf=10, max_features=0.4, random_state=seed)
        importance += tree.fit(
            np.nan_to_num(columns(rows)), training.signals[rows]
        ).feature_importances_
    return [indices[i] for i in np.argsort(-importance, kind="stable")[:MOST_USEFUL]]


ENGINEERED = {
    "none": (),
    "pairs": (arithmetic_pairs,),
    "crosses": (category_crosses,),
    "all": (arithmetic_pairs, category_crosses),
}

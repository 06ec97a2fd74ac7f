"""Columns made from pairs of the most useful numbers and categories."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from sweepwright.config.tuned.training import PREPROCESSING
from sweepwright.core.arrays import Array, sample_rows
from sweepwright.features.base import Encoded, TrainingData
from sweepwright.features.encoding import tabulate, target_means
from sweepwright.models.encoders import ArithmeticPairs


def arithmetic_pairs(training: TrainingData) -> list[Encoded]:
    """Differences, products and ratios of the most useful numeric columns."""
    indices = training.free_numbers
    if len(indices) < 2:
        return []
    useful = _most_useful(training, indices, lambda rows: training.rows.values[rows][:, indices])
    encoder = ArithmeticPairs(*np.array(list(combinations(useful, 2))).T.copy())
    return [(encoder, None)]


def category_crosses(training: TrainingData) -> list[Encoded]:
    """Cross-fitted target means for pairs of the most useful categorical columns."""
    indices = training.indices("categorical")
    if len(indices) > PREPROCESSING.paired_columns:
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

    if len(indices) <= PREPROCESSING.paired_columns or training.y is None:
        return indices[: PREPROCESSING.paired_columns]
    importance = np.zeros(len(indices))
    for seed in range(4):
        rows = sample_rows(len(training.rows), 2000, seed)
        tree = DecisionTreeRegressor(min_samples_leaf=10, max_features=0.4, random_state=seed)
        tree.fit(np.nan_to_num(columns(rows)), training.signals[rows])
        importance += tree.feature_importances_
    best = np.argsort(-importance, kind="stable")[: PREPROCESSING.paired_columns]
    return [indices[i] for i in best]


ENGINEERED = {
    "none": (),
    "pairs": (arithmetic_pairs,),
    "crosses": (category_crosses,),
    "all": (arithmetic_pairs, category_crosses),
}

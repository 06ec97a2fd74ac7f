"""Fewer columns: without near-copies, or as principal components."""

from collections.abc import Callable

import numpy as np

from sweepwright.config.tuned.training import PREPROCESSING
from sweepwright.core.arrays import Array, thinned
from sweepwright.features.base import TrainingData
from sweepwright.features.scaling import standardise
from sweepwright.models.steps import Keep, Project, Step

MOST_COMPONENTS = 256
BLOCK = 512


def principal_axes(x: Array, most: int) -> tuple[Array, Array]:
    """The principal axes as columns, and the share of the variance along each."""
    from sklearn.decomposition import PCA

    pca = PCA(min(most, *x.shape), random_state=0).fit(x)
    return np.ascontiguousarray(pca.components_.T), np.nan_to_num(pca.explained_variance_ratio_)


def _uncorrelated(x: Array, training: TrainingData) -> list[Step]:
    sample = thinned(x, PREPROCESSING.statistic_rows // 4)
    scores = standardise(sample).transform(sample) / np.sqrt(len(sample))
    kept = np.ones(x.shape[1], dtype=bool)
    for start in range(0, x.shape[1], BLOCK):  # in blocks, so that memory is not quadratic
        alike = (
            np.abs(scores[:, start : start + BLOCK].T @ scores[:, : start + BLOCK])
            > PREPROCESSING.most_correlation
        )
        for index, row in enumerate(alike, start):
            kept[index] = not (row[:index] & kept[:index]).any()
    return [Keep(np.flatnonzero(kept))]


def _pca(x: Array, training: TrainingData) -> list[Step]:
    sample = thinned(x, PREPROCESSING.statistic_rows)
    axes, shares = principal_axes(sample, MOST_COMPONENTS)
    count = np.searchsorted(shares.cumsum(), PREPROCESSING.variance_kept) + 1
    return [Project(sample.mean(axis=0), axes[:, :count].copy())]


SELECTIONS: dict[str, Callable[[Array, TrainingData], list[Step]]] = {
    "none": lambda x, training: [],
    "correlation": _uncorrelated,
    "pca": _pca,
}

"""Fits one clustering candidate on one resample, and judges it in the space common to all."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sweepwright.algorithms.base import Family, FitRequest, Samples
from sweepwright.core.arrays import Array, sample_rows
from sweepwright.core.clock import Timer
from sweepwright.data.schema import Rows, Schema
from sweepwright.features.base import TrainingData
from sweepwright.features.preprocessing import feature_steps, fit_preprocessor
from sweepwright.models.fold_model import FoldModel
from sweepwright.tasks.clustering.tuned import CLUSTERING
from sweepwright.tasks.shared.task import ALL_ROWS
from sweepwright.tuning.objective import Job, JobResult

MOST_FITTED_ROWS = 20_000


@dataclass
class ClusteringObjective:
    """What the workers run for a clustering: one candidate on one resample.

    Attributes
    ----------
    judged : the indices of the rows that every candidate is scored on.
    common : those rows in the space that is common to all candidates.
    """

    schema: Schema
    rows: Rows
    judged: Array
    common: Array
    families: dict[str, Family]
    seed: int

    @cached_property
    def distances(self) -> Array:
        """The distances between the judged rows, in the common space."""
        return distances_in(self.common)

    def run(self, job: Job, timer: Timer) -> JobResult:
        """The fitted rule, with two columns of output: the judged rows' labels and silhouettes."""
        family = self.families[job.candidate.algorithm]
        seed = (self.seed + job.step + 1) % 2**31
        share = 1 if job.step == ALL_ROWS else CLUSTERING.resample_share
        count = min(MOST_FITTED_ROWS, max(4, round(share * len(self.rows))))
        chosen = sample_rows(len(self.rows), count, seed)
        training = TrainingData(self.schema, self.rows.take(chosen), None)
        preprocessor, x = fit_preprocessor(feature_steps(job.candidate.steps, False), training)
        request = FitRequest(Samples(x, np.zeros(len(x))), seed=seed, timer=timer)
        fit = family.fit(family.with_defaults(job.candidate.params), request)
        labels = fit.predictor.predict(preprocessor.transform(self.rows.take(self.judged)))
        return JobResult(
            np.column_stack([labels, silhouettes(self.distances, labels)]),
            FoldModel("", preprocessor, fit.predictor, None),
        )


def distances_in(points: Array) -> Array:
    """The Euclidean distance between each pair of points."""
    from sklearn.metrics import pairwise_distances

    return pairwise_distances(points.astype(float)).astype(np.float32)


def real_clusters(labels: Array) -> Array:
    """The labels of the clusters that are too large to be a few outliers."""
    sizes = np.bincount(labels)
    return np.flatnonzero(sizes >= max(2, CLUSTERING.least_share * len(labels)))


def silhouettes(distances: Array, labels: Array) -> Array:
    """Each row's silhouette among the real clusters.

    It is 0 for rows of the others, so that splitting off an outlier earns nothing.
    """
    real = real_clusters(labels)
    if len(real) < 2:
        return np.zeros(len(labels))
    members = labels[:, None] == real
    means = distances @ members.astype(np.float32) / (members.sum(axis=0) - members)
    own = (means * members).sum(axis=1)
    nearest = np.where(members, np.inf, means).min(axis=1)
    return members.any(axis=1) * (nearest - own) / np.maximum(np.maximum(own, nearest), 1e-12)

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
    """A fold's predictions are the `judged` rows' labels and, beside them, their silhouettes."""

    schema: Schema
    rows: Rows
    judged: Array
    common: Array
    families: dict[str, Family]
    seed: int

    @cached_property
    def distances(self) -> Array:
        return distances_in(self.common)

    def run(self, job: Job, timer: Timer) -> JobResult:
        family, seed = self.families[job.candidate.algorithm], (self.seed + job.step + 1) % 2**31
        share = 1 if job.step == ALL_ROWS else CLUSTERING.resample_share
        chosen = sample_rows(
            len(self.rows), min(MOST_FITTED_ROWS, max(4, round(share * len(self.rows)))), seed
        )
        preprocessor, x = fit_preprocessor(
            feature_steps(job.candidate.steps, False),
            TrainingData(self.schema, self.rows.take(chosen), None),
        )
        fit = family.fit(
            family.with_defaults(job.candidate.params),
            FitRequest(Samples(x, np.zeros(len(x))), seed=seed, timer=timer),
        )
        labels = fit.predictor.predict(preprocessor.transform(self.rows.take(self.judged)))
        return JobResult(
            np.column_stack([labels, silhouettes(self.distances, labels)]),
            FoldModel("", preprocessor, fit.predictor, None),
        )


def distances_in(points: Array) -> Array:
    from sklearn.metrics import pairwise_distances

    return pairwise_distances(points.astype(float)).astype(np.float32)


def real_clusters(labels: Array) -> Array:
    sizes = np.bincount(labels)
    return np.flatnonzero(sizes >= max(2, CLUSTERING.least_share * len(labels)))


def silhouettes(distances: Array, labels: Array) -> Array:
    """Each row's silhouette among the real clusters. It is 0 for rows of the others, so that
    splitting off an outlier earns nothing."""
    real = real_clusters(labels)
    if len(real) < 2:
        return np.zeros(len(labels))
    members = labels[:, None] == real
    means = distances @ members.astype(np.float32) / (members.sum(axis=0) - members)
    own, nearest = (means * members).sum(axis=1), np.where(members, np.inf, means).min(axis=1)
    return members.any(axis=1) * (nearest - own) / np.maximum(np.maximum(own, nearest), 1e-12)

"""Clustering."""

from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score

from sweepwright.config.pipeline import Pipeline
from sweepwright.config.tuned.training import PREPROCESSING
from sweepwright.core.arrays import Array, sample_rows
from sweepwright.core.errors import InputError
from sweepwright.core.optional import OptionalSteps
from sweepwright.core.trial import Candidate
from sweepwright.data.dataset import Dataset
from sweepwright.data.schema import Rows
from sweepwright.ensemble.choice import EnsembleChoice
from sweepwright.ensemble.estimate import Estimate
from sweepwright.ensemble.library import ModelLibrary
from sweepwright.features.base import TrainingData
from sweepwright.features.preprocessing import feature_steps, fit_preprocessor
from sweepwright.features.selection import principal_axes
from sweepwright.metrics.lookup import find_metric
from sweepwright.metrics.resampling import Z_95
from sweepwright.tasks.clustering.algorithms import CLUSTERERS, centroids
from sweepwright.tasks.clustering.model import Clusterer, NearestCentre
from sweepwright.tasks.clustering.objective import (
    ClusteringObjective,
    distances_in,
    real_clusters,
    silhouettes,
)
from sweepwright.tasks.clustering.tuned import CLUSTERING
from sweepwright.tasks.shared.spaces import build_spaces
from sweepwright.tasks.shared.task import (
    Fitted,
    TableTask,
    TaskOptions,
    Verdict,
    refuse_row_validation,
)

# The one space in which every candidate is scored, whatever its own steps were.
COMMON_SPACE = {"encoding": "one_hot", "dates": "number", "scaling": "log"}
_NEEDS_A_TARGET = {"encoding": {"target", "auto", "mixed"}, "engineered": {"crosses", "all"}}


class ClusteringTask(TableTask):
    """Groups a table's rows, validated by resampling and against tables with no groups."""

    prunes = False

    def __init__(self, data: Dataset, pipeline: Pipeline, options: TaskOptions) -> None:
        super().__init__(data, pipeline, options)
        self._seed = pipeline.search.seed
        _refuse_unsuitable(pipeline)
        self.metric = find_metric(pipeline.search.metric, data.task, np.empty(0))
        self.folds = pipeline.validation.folds or CLUSTERING.resamples
        self.validation = f"{self.folds} resamples"
        self.spaces = build_spaces(pipeline, CLUSTERERS, list(CLUSTERERS), {})
        counts = [count for count in (3, 2, 4, 5, 6, 7, 8) if count <= max(2, len(data.rows) // 5)]
        self.starts = [
            Candidate("kmeans", {"clusters": count}, {"scaling": scaling})
            for scaling in ("log", "standard")
            for count in counts
        ]
        self._judged = sample_rows(len(data.rows), CLUSTERING.judged_rows, self._seed)
        sample = data.rows.take(sample_rows(len(data.rows), PREPROCESSING.statistic_rows))
        training = TrainingData(data.schema, sample, None)
        self._space, _ = fit_preprocessor(feature_steps(COMMON_SPACE, False), training)
        self._common = self._space.transform(data.rows.take(self._judged))
        families = {name: space.family for name, space in self.spaces.items()}
        self.objective = ClusteringObjective(
            data.schema, data.rows, self._judged, self._common, families, self._seed
        )
        self._nulls = [(points, distances_in(points)) for points in self._tables_with_no_groups()]
        self._by_chance: dict[int, float] = {}

    def score(self, predictions: list[Array], first_fold: int = 0) -> float:
        """The separation, from the silhouette, its value by chance and the resamples' agreement."""
        labelings = [fold[:, 0].astype(int) for fold in predictions]
        agreements = [adjusted_rand_score(a, b) for a, b in combinations(labelings[:5], 2)] or [1]
        counts = [len(real_clusters(labels)) for labels in labelings]
        by_chance = np.mean([self._chance_silhouette(count) for count in counts])
        silhouette = np.mean([fold[:, 1] for fold in predictions])
        stability = max(0, np.mean(agreements))
        return float(self.metric.function(silhouette, by_chance, stability))

    def choose(self, library: ModelLibrary) -> EnsembleChoice:
        """The best trial, since groupings cannot be averaged."""
        best, *others = library.ranked
        return EnsembleChoice.of([(best, 1.0)], others[0] if others else None)

    def assemble(
        self, choice: EnsembleChoice, refits: dict[int, Any], optional: OptionalSteps
    ) -> Clusterer:
        """The best trial's model, with its clusters numbered by size."""
        [(best, _)] = choice.members
        fitted = refits.get(best.trial.number) or (best.folds or [])[0].opened_artifact()
        rule: NearestCentre = fitted.predictor
        labels = rule.predict(fitted.preprocessor.transform(self.data.rows.take(self._judged)))
        sizes = np.bincount(labels, minlength=rule.labels.max() + 1)
        ranks = np.argsort(np.argsort(-sizes, kind="stable"))
        ranked = replace(rule, labels=ranks[rule.labels])
        return Clusterer(self.data.schema, self.data.task.value, fitted.preprocessor, ranked)

    def judge(self, fitted: Fitted) -> Verdict:
        """Whether the groups are real, and a map of them."""
        [(best, _)] = fitted.choice.members
        score, silhouettes_by_row = best.trial.score or 0.0, best.predictions[:, 1]
        judged = self.data.rows.take(self._judged)
        labels = fitted.model.answer(judged)["prediction"]
        by_rows = silhouettes_by_row.std() / np.sqrt(len(labels))
        margin = Z_95 * float(np.hypot(by_rows, np.std(best.trial.step_scores)))
        luck = CLUSTERING.luck + 0.4 / np.sqrt(min(len(labels), CLUSTERING.null_rows))
        second = fitted.choice.runner_up
        beats = {
            "baseline": bool(score - margin / 2 > luck),
            "runner_up": second is not None and score - (second.trial.score or 0) > margin,
        }
        estimate = Estimate(score, max(-1, score - margin), min(1, score + margin), beats)
        points = (self._common - self._common.mean(axis=0)) @ principal_axes(self._common, 2)[0]
        evidence = {
            "labels": labels,
            "values": judged.values,
            "map": np.pad(points, ((0, 0), (0, 2 - points.shape[1]))),
        }
        extras = {
            "clusters": len(np.unique(fitted.model.rule.labels)),
            "silhouette": float(silhouettes_by_row.mean()),
            "not_refitted": fitted.not_refitted,
        }
        return Verdict(score, estimate, 0.0, "a like table with no groups", extras, evidence)

    def _chance_silhouette(self, clusters: int) -> float:
        """What k-means makes of the tables with no groups."""
        count = max(clusters, 2)
        if count not in self._by_chance:
            means = []
            for points, distances in self._nulls:
                centers = centroids(points, count, seed=0, starts=2)
                labels = NearestCentre(centers, np.arange(len(centers))).predict(points)
                means.append(float(silhouettes(distances, labels).mean()))
            self._by_chance[count] = max(means)
        return self._by_chance[count]

    def _tables_with_no_groups(self) -> list[Array]:
        """A bell-shaped and an even cloud with the table's covariance. Columns of a few values,
        such as categories, keep those values but are shuffled apart."""
        generator, rows = np.random.default_rng(0), self.data.rows.take(self._judged)
        drawn = generator.integers(len(rows), size=(CLUSTERING.null_rows, rows.values.shape[1]))
        shuffled = Rows(
            np.take_along_axis(rows.values, drawn, axis=0),
            rows.take(generator.integers(len(rows), size=CLUSTERING.null_rows)).texts,
        )
        smooth = np.array(
            [len(np.unique(column)) > min(8, len(column) // 3) for column in self._common.T]
        )
        centered = self._common[:, smooth] - self._common[:, smooth].mean(axis=0)
        _, lengths, axes = np.linalg.svd(centered / np.sqrt(len(rows)), full_matrices=False)
        shape, tables = (CLUSTERING.null_rows, len(lengths)), []
        for cloud in (
            generator.standard_normal(shape),
            generator.uniform(-(3**0.5), 3**0.5, shape),
        ):
            tables.append(self._space.transform(shuffled))
            tables[-1][:, smooth] = (cloud * lengths) @ axes
        return tables


def _refuse_unsuitable(pipeline: Pipeline) -> None:
    refuse_row_validation(pipeline, "Clustering is validated by resampling")
    has_own_algorithm = any(
        "class" in (given or {}) or "." in name for name, given in pipeline.algorithms.items()
    )
    if pipeline.search.metric not in (None, "separation") or has_own_algorithm:
        raise InputError(
            f"Clustering is scored by `separation`, with the algorithms {', '.join(CLUSTERERS)}. "
            "Remove the others."
        )
    for step, options in _NEEDS_A_TARGET.items():
        if unsuitable := options & set(pipeline.steps.get(step, [])):
            raise InputError(
                f"steps.{step}: {unsuitable.pop()} needs a target, and clustering has none. "
                "Remove it."
            )


TASK, ALGORITHMS = ClusteringTask, CLUSTERERS

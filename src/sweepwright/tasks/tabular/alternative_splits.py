"""Scores the winner under a split that the audit suggests and the user did not set."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sweepwright.config.tuned.search import PORTFOLIO
from sweepwright.core.errors import InputError
from sweepwright.data.columns import MISSING
from sweepwright.data.dataset import Dataset
from sweepwright.ensemble.library import TrialResult
from sweepwright.metrics.scorer import Scorer
from sweepwright.tasks.tabular.splits import Split, forward_splits, shuffled_splits
from sweepwright.tuning.objective import Job, JobResult

FOLDS = 3
ROWS_FOR_ONE_FOLD = 20_000


@dataclass(frozen=True)
class AlternativeSplit:
    """Folds by a column that the audit takes for a group or a time.

    Attributes
    ----------
    kind : "group" or "time".
    first_fold : where its `splits` start in the objective's list, after the sweep's own.
    """

    kind: str
    column: str
    splits: list[Split]
    first_fold: int

    def jobs(self, members: list[tuple[TrialResult, float]]) -> list[Job]:
        """The fits of the ensemble's leading members on each of these folds."""
        trials = [entry.trial for entry, weight in members[: PORTFOLIO.leading_members] if weight]
        folds = range(self.first_fold, self.first_fold + len(self.splits))
        return [
            Job(trial.number, trial.candidate, fold, paced=True)
            for trial in trials
            for fold in folds
        ]

    def result(
        self,
        members: list[tuple[TrialResult, float]],
        results: dict[tuple[int, int], JobResult],
        scorer: Scorer,
    ) -> dict[str, Any]:
        """The summary's entry for this split, whose score is None if time ran out.

        `scorer` covers all rows in the table's order.
        """
        rows, predictions = [], []
        for fold, split in enumerate(self.splits, self.first_fold):
            outputs: list[Any] = []
            weights = []
            for entry, weight in members:
                key = (entry.trial.number, fold)
                if key in results:
                    outputs.append(results[key].output)
                    weights.append(weight)
            if outputs:
                rows.append(split.valid)
                predictions.append(np.average(outputs, axis=0, weights=weights))
        score = scorer.take(np.concatenate(rows)).score(np.vstack(predictions)) if rows else np.nan
        return {
            "split": self.kind,
            "column": self.column,
            "score": score if np.isfinite(score) else None,
        }


def alternative_splits_of(data: Dataset, first_fold: int, seed: int) -> list[AlternativeSplit]:
    """The alternative splits that the audit suggests, with folds numbered from `first_fold`."""
    alternatives = []
    indices = {column.name: index for index, column in enumerate(data.schema.columns)}
    for finding in data.findings:
        if finding.kind not in ("group", "time_order") or finding.column not in indices:
            continue
        values = data.rows.values[:, indices[finding.column]]
        try:
            if finding.kind == "group":
                missing = np.isnan(values) | (values == MISSING)
                # Each row with a missing value is a group of its own.
                groups = np.where(missing, -1.5 - np.arange(len(values)), values)
                splits = shuffled_splits(data.y, data.task.has_classes, groups, 4, seed)[:FOLDS]
            else:
                splits = forward_splits(values, FOLDS - 1)
        except InputError:
            continue
        splits = splits[:1] if len(values) > ROWS_FOR_ONE_FOLD else splits
        kind = "group" if finding.kind == "group" else "time"
        alternatives.append(AlternativeSplit(kind, str(finding.column), splits, first_fold))
        first_fold += len(splits)
    return alternatives

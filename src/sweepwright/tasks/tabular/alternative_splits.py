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
    """Its splits follow the sweep's own in the problem's list, from `first_fold` on."""

    kind: str
    column: str
    splits: list[Split]
    first_fold: int

    def jobs(self, members: list[tuple[TrialResult, float]]) -> list[Job]:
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
        """`scorer` covers all rows in the table's order. The score is None if time ran out."""
        rows, predictions = [], []
        for fold, split in enumerate(self.splits, self.first_fold):
            done = [
                (results[e.trial.number, fold], w)
                for e, w in members
                if (e.trial.number, fold) in results
            ]
            if done:
                rows.append(split.valid)
                stack: list[Any] = [result.output for result, _ in done]
                predictions.append(
                    np.average(stack, axis=0, weights=[weight for _, weight in done])
                )
        score = scorer.take(np.concatenate(rows)).score(np.vstack(predictions)) if rows else np.nan
        return {
            "split": self.kind,
            "column": self.column,
            "score": score if np.isfinite(score) else None,
        }


def alternative_splits_of(data: Dataset, first_fold: int, seed: int) -> list[AlternativeSplit]:
    alternatives = []
    indices = {column.name: index for index, column in enumerate(data.schema.columns)}
    for finding in data.findings:
        if finding.kind not in ("group", "time_order") or finding.column not in indices:
            continue
        values = data.rows.values[:, indices[finding.column]]
        try:
            if finding.kind == "group":
                missing = np.isnan(values) | (values == MISSING)
                groups = np.where(missing, -1.5 - np.arange(len(values)), values)
                splits = shuffled_splits(data.y, data.task.has_classes, groups, 4, seed)[:FOLDS]
            else:
                splits = forward_splits(values, FOLDS - 1)
        except InputError:
            continue
        splits = splits[:1] if len(values) > ROWS_FOR_ONE_FOLD else splits
        alternatives.append(
            AlternativeSplit(
                "group" if finding.kind == "group" else "time",
                str(finding.column),
                splits,
                first_fold,
            )
        )
        first_fold += len(splits)
    return alternatives

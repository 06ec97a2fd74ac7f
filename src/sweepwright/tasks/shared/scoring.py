"""Scores a trial on a table, fold by fold."""

from typing import Any

from sweepwright.tasks.shared.task import TableTask
from sweepwright.tuning.objective import Scoring


class FoldScoring(Scoring):
    """A step is a fold, and its output the predictions for that fold's rows."""

    def __init__(self, task: TableTask) -> None:
        super().__init__(task.metric.name, task.metric.higher_is_better, task.folds)
        self._task = task

    def score(self, outputs: list[Any], first_step: int = 0) -> float:
        """The score of consecutive folds."""
        return self._task.score(outputs, first_step)

    def details(self, by_step: list[dict[str, Any]]) -> dict[str, Any]:
        """What a trial keeps of its folds' details."""
        return self._task.details(by_step)

"""What stops a weak trial after its first steps."""

import statistics
from collections import deque
from collections.abc import Callable
from statistics import fmean

from sweepwright.config.tuned.search import SAMPLING
from sweepwright.core.trial import Trial
from sweepwright.tuning.objective import JobResult, Scoring, StopRule
from sweepwright.tuning.sampler import Proposal

Rule = Callable[[list[JobResult], list[float]], bool]
"""From the results and the scores of a trial's steps so far: whether to stop it."""


class Pruner:
    """Gives each trial its rule as it starts, so a verdict need not depend on what ends first."""

    def rule(self, number: int, proposal: Proposal) -> Rule:
        """What decides between the steps of the trial of that number."""
        return never

    def stop_rule(self, number: int, proposal: Proposal) -> StopRule | None:
        """What decides between the epochs of its first step."""
        return None

    def tell(self, trial: Trial) -> None:
        """Hears of a finished trial, which may be one from before a resume."""


class MedianPruner(Pruner):
    """Stops a trial that is behind the median complete trial on the same folds."""

    def __init__(self, scoring: Scoring) -> None:
        self._scoring = scoring
        self._history: deque[list[float]] = deque(maxlen=SAMPLING.trials_in_a_median)

    def tell(self, trial: Trial) -> None:
        """Keeps a complete trial's scores."""
        if trial.state == "complete":
            self._history.append(trial.step_scores)

    def rule(self, number: int, proposal: Proposal) -> Rule:
        """Compares with the trials that are known now."""
        others, scoring = list(self._history), self._scoring

        def is_weak(results: list[JobResult], scores: list[float]) -> bool:
            if not is_worth_pruning(results, scoring.steps, proposal):
                return False
            median = statistics.median(sum(other[: len(scores)]) for other in others)
            return scoring.as_loss(sum(scores)) > scoring.as_loss(median)

        return is_weak if len(others) >= SAMPLING.least_for_a_median else never


def never(results: list[JobResult], scores: list[float]) -> bool:
    """The rule that lets a trial run to its end."""
    return False


def is_worth_pruning(results: list[JobResult], steps: int, proposal: Proposal) -> bool:
    """Whether stopping now would save at least half of the trial, and enough seconds."""
    to_come = fmean(result.seconds for result in results) * (steps - len(results))
    return len(results) <= steps // 2 and to_come >= proposal.spared_seconds

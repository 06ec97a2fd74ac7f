"""A trial that is under way."""

import math
import statistics
import time
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from sweepwright.core.arrays import Array
from sweepwright.core.results import State, Trial
from sweepwright.core.space import Params
from sweepwright.evaluation.coefficients import average_equation
from sweepwright.evaluation.problem import Outcome, Unit
from sweepwright.metrics.builtin import Metric
from sweepwright.search.planner import Proposal
from sweepwright.search.pruning import Rule


class Judge(Protocol):
    """Scores a task's predictions."""

    metric: Metric
    folds: int

    @property
    def paced(self) -> dict[int, Params]: ...

    def score(self, predictions: list[Array], first_fold: int = 0) -> float: ...


@dataclass
class RunningTrial:
    """Folds may finish in any order, but are judged in order."""

    number: int
    proposal: Proposal
    is_weak: Rule
    judge: Judge
    started_folds: int = 0
    arrived: dict[int, Outcome] = field(default_factory=dict)
    judged: list[Outcome] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)

    @property
    def is_idle(self) -> bool:
        return self.started_folds == len(self.arrived)

    @property
    def folds_to_start(self) -> int:
        return self.judge.folds - self.started_folds

    def next_unit(self, seconds_left: float) -> Unit:
        """`seconds_left` is the time that its unstarted folds can have between them."""
        spent = sum(outcome.seconds for outcome in self.arrived.values())
        own = max(
            self.proposal.seconds - spent,
            self.proposal.seconds * self.folds_to_start / self.judge.folds / 2,
        )
        own = min(own / self.folds_to_start, 1.2 * self.proposal.seconds / self.judge.folds)
        seconds = min(own, seconds_left / self.folds_to_start)
        self.started_folds += 1
        return Unit(
            self.number,
            self.proposal.candidate,
            self.started_folds - 1,
            seconds,
            self.proposal.paced,
        )

    def receive(self, fold: int, outcome: Outcome, sweep_seconds: float) -> Trial | None:
        """Returns the finished trial, if this outcome settles it."""
        self.arrived[fold] = outcome
        while (following := self.arrived.get(len(self.judged))) is not None:
            self.judged.append(following)
            if following.error is not None:
                return self._finish("failed", sweep_seconds, following.error)
            try:
                self.scores.append(self.judge.score(self.predictions[-1:], len(self.scores)))
                if len(self.judged) == self.judge.folds:
                    return self._finish("complete", sweep_seconds)
                if self._is_worth_pruning() and self.is_weak(self.predictions, self.scores):
                    return self._finish("pruned", sweep_seconds)
            except Exception as error:  # a user's own metric may raise anything
                return self._finish("failed", sweep_seconds, f"its score failed: {error}"[:500])
        return None

    @property
    def predictions(self) -> list[Array]:
        return [outcome.predictions for outcome in self.judged if outcome.predictions is not None]

    def _is_worth_pruning(self) -> bool:
        done, folds = len(self.judged), self.judge.folds
        to_come = statistics.fmean(outcome.seconds for outcome in self.judged) * (folds - done)
        return done <= folds // 2 and to_come >= self.proposal.spared_seconds

    def _finish(self, state: State, sweep_seconds: float, reason: str | None = None) -> Trial:
        score = None if state == "failed" else self.judge.score(self.predictions)
        if score is not None and not math.isfinite(score):
            if state == "complete":
                raise ValueError(f"{self.judge.metric.name} is {score} on these rows")
            score = None
        if (
            reason is None
            and not self.proposal.paced
            and any(outcome.cut_short for outcome in self.judged)
        ):
            reason = "the deadline stopped its fits early"
        rounds = [outcome.rounds for outcome in self.judged if outcome.rounds]
        details = self._details()
        if "paced" in details:  # the library keeps its trials without their details
            self.judge.paced[self.number] = details["paced"]
        return Trial(
            self.number,
            self.proposal.candidate,
            state,
            score,
            round(sum(outcome.seconds for outcome in self.judged), 4) or 1e-4,
            time.time(),
            round(sweep_seconds, 3),
            self.scores,
            round(statistics.mean(rounds)) if rounds else None,
            reason,
            details,
        )

    def _details(self) -> dict[str, Any]:
        """The first fold's curves, the equation of the folds' average, and what pacing changed."""
        folds = [fold.details for fold in self.judged]
        details = folds[0] | average_equation(folds)
        changed = {}
        for name, (asked, _) in details.pop("paced", {}).items():
            used = [fold["paced"][name][1] for fold in folds if "paced" in fold]
            if any(value != asked for value in used):
                mean = statistics.fmean(used)
                changed[name] = round(mean) if isinstance(asked, int) else float(f"{mean:.3g}")
        return details | ({"paced": changed} if changed else {})


def as_fitted(trial: Trial) -> Trial:
    """The trial with the settings that its fits used, which is how it is recorded.

    The search itself goes on from those that it asked for, since a later trial may have more time.
    """
    details = dict(trial.details)
    return with_settings(replace(trial, details=details), details.pop("paced", {}))


def with_settings(trial: Trial, params: Params) -> Trial:
    candidate = replace(trial.candidate, params=trial.candidate.params | params)
    return replace(trial, candidate=candidate)

"""A trial that is under way."""

import math
import statistics
import time
from dataclasses import dataclass, field, replace
from statistics import fmean

from sweepwright.core.trial import Params, State, Trial
from sweepwright.tuning.budget import Budget
from sweepwright.tuning.objective import Job, JobResult, Scoring, StopRule
from sweepwright.tuning.pruner import Rule, never
from sweepwright.tuning.sampler import Proposal


@dataclass
class RunningTrial:
    """Steps may end in any order, but enter `results` and `scores` in their own."""

    number: int
    proposal: Proposal
    scoring: Scoring
    is_weak: Rule = never
    stop_rule: StopRule | None = None
    started_steps: int = 0
    arrived: dict[int, JobResult] = field(default_factory=dict)
    results: list[JobResult] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)

    @property
    def is_idle(self) -> bool:
        """Whether none of its steps is running."""
        return self.started_steps == len(self.arrived)

    @property
    def steps_to_start(self) -> int:
        """How many steps have no job yet."""
        return self.scoring.steps - self.started_steps

    def next_job(self, most_seconds: float) -> Job:
        """Its next step, with that step's share of the trial's time."""
        proposal, step = self.proposal, self.started_steps
        spent = sum(result.seconds for result in self.arrived.values())
        own = Budget.for_next_step(proposal.seconds, spent, self.scoring.steps, self.steps_to_start)
        self.started_steps += 1
        job = Job(self.number, proposal.candidate, step, min(own, most_seconds), proposal.paced)
        return job if step else replace(job, stop_rule=self.stop_rule)

    def receive(self, step: int, result: JobResult, sweep_seconds: float) -> Trial | None:
        """Returns the finished trial, if this result settles it."""
        self.arrived[step] = result
        while (following := self.arrived.get(len(self.results))) is not None:
            self.results.append(following)
            if following.error is not None:
                return self._finish("failed", sweep_seconds, following.error)
            try:
                self.scores.append(self.scoring.score([following.output], len(self.scores)))
                is_weak = self.is_weak(self.results, self.scores)  # a rule hears the last step too
                if following.is_pruned:
                    return self._finish("pruned", sweep_seconds)
                if len(self.results) == self.scoring.steps:
                    return self._finish("complete", sweep_seconds)
                if is_weak:
                    return self._finish("pruned", sweep_seconds)
            except Exception as error:  # a user's own metric may raise anything
                return self._finish("failed", sweep_seconds, f"its score failed: {error}"[:500])
        return None

    def _finish(self, state: State, sweep_seconds: float, reason: str | None = None) -> Trial:
        is_cut_short = any(result.cut_short for result in self.results)
        if reason is None and is_cut_short and not self.proposal.paced:
            reason = "the deadline stopped its fits early"
        rounds = [result.rounds for result in self.results if result.rounds]
        return Trial(
            self.number,
            self.proposal.candidate,
            state,
            self._score(state),
            seconds=round(sum(result.seconds for result in self.results), 4) or 1e-4,
            ended_at=time.time(),
            sweep_seconds=round(sweep_seconds, 3),
            step_scores=self.scores,
            rounds=round(statistics.mean(rounds)) if rounds else None,
            reason=reason,
            details=self.scoring.details([result.details for result in self.results]),
            adapted=self._adapted(),
            curve=self.results[0].curve,
        )

    def _score(self, state: State) -> float | None:
        if state == "failed":
            return None
        score = self.scoring.score([result.output for result in self.results])
        if state == "complete" and not math.isfinite(score):
            raise ValueError(f"{self.scoring.metric_name} is {score}")
        return score if math.isfinite(score) else None

    def _adapted(self) -> Params:
        """The hyperparameters that pacing changed, as the steps used them on average."""
        changed = {}
        for name, (asked, _) in self.results[0].adapted.items():
            used = [result.adapted[name][1] for result in self.results if result.adapted]
            if any(value != asked for value in used):
                mean = fmean(used)
                changed[name] = round(mean) if isinstance(asked, int) else float(f"{mean:.3g}")
        return changed

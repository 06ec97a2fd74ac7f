"""Hands units of work to an executor and collects their results, until the budget ends."""

import math
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from sweepwright.core.clock import Clock
from sweepwright.core.results import Trial
from sweepwright.ensemble.library import ModelLibrary, TrialResult
from sweepwright.evaluation.executor import Executor
from sweepwright.evaluation.problem import Outcome, Unit
from sweepwright.search.listener import Listener, Progress
from sweepwright.search.overtime import Overtime
from sweepwright.search.planner import Pace, Planner
from sweepwright.search.pruning import Rule, median_rule, never, race_rule
from sweepwright.search.running import Judge, RunningTrial

POLL_SECONDS = 0.1
# Fits aim to end a little before the search does, since none stops at once.
SAFETY = 0.93
LEAST_SECONDS_FOR_A_TRIAL = 0.1
# With no time budget, a fit has hung when it takes this long, and 50 times the slowest so far.
HUNG_SECONDS = 600.0
ALL_FAILING = 30
# With less of the budget left, a search ends because no further trial would fit in.
EARLY_SHARE = 0.2
LEAST_SECONDS_TO_SETTLE = 60
LEAST_TRIALS_TO_SETTLE = 300


@dataclass(frozen=True)
class Budget:
    """After a resume, `trials` counts the earlier ones too, which took `earlier_seconds`."""

    clock: Clock
    trials: int | None = None
    fit_seconds: float | None = None
    prunes: bool = True
    may_settle: bool = False
    earlier_seconds: float = 0.0
    stop: threading.Event = field(default_factory=threading.Event)


class Coordinator:
    """With a trial count, trial n is proposed and pruned from the results up to trial n - slots,
    whatever has finished since. That makes a sweep repeat exactly. A sweep on time alone uses
    every result at once."""

    def __init__(
        self,
        executor: Executor,
        planner: Planner,
        judge: Judge,
        library: ModelLibrary,
        budget: Budget,
        listener: Listener,
        reserve: Callable[[], float],
    ) -> None:
        self._executor, self._planner, self._judge, self._library = (
            executor,
            planner,
            judge,
            library,
        )
        self._budget, self._listener, self._reserve = budget, listener, reserve
        self._planned = budget.trials
        if planner.grid is not None:
            self._planned = min(len(planner.grid), budget.trials or len(planner.grid))
        self._repeats = budget.trials is not None
        self.states: Counter[str] = Counter()
        self.failures: Counter[str] = Counter()
        self.best: Trial | None = None
        self.slowest_fit = 0.0
        self.is_exhausted = False
        self.overtime = Overtime(budget.clock)
        self._has_model = False
        self._done: set[int] = set()
        self._next_number = 0
        self._open: dict[int, RunningTrial] = {}
        self._running: dict[tuple[int, int], Unit] = {}
        self._unabsorbed: dict[int, tuple[Trial, TrialResult | None]] = {}
        self._fold_scores: deque[list[float]] = deque(maxlen=100)

    def restore(self, trials: Iterable[Trial], entries: list[TrialResult]) -> None:
        for trial in trials:
            self._count(trial)
            self._planner.remember(trial.candidate)
            self._learn_from(trial)
        self._listener.released(*self._library.add(*entries))
        self._has_model = bool(entries)

    def search(self) -> None:
        while (left := self._seconds_left()) > 0 and not self.is_interrupted:
            self._fill_slots(left)
            if not self._running:
                is_early = left > EARLY_SHARE * self._budget.clock.budget
                self.is_exhausted = self._planned is None and is_early
                break
            finished = [
                trial for result in self._collect(left) if (trial := self._receive(*result))
            ]
            # Workers get their next fold before the bookkeeping is done.
            self._fill_slots(self._seconds_left(), may_open=not finished)
            self._abort_overdue()
            self._listener.tick(
                Progress(self._budget.clock.left, len(self._done), self._planned, self.best)
            )
        for unit in self._running.values():
            self.slowest_fit = max(self.slowest_fit, self._executor.seconds_fitting(unit))
        self._absorb(math.inf)

    def run_units(
        self, units: list[Unit], clock: Clock, needs_one: bool = False
    ) -> dict[tuple[int, int], Outcome]:
        """Runs work that is no trial, such as a refit. What fails or comes late is left out.

        With `needs_one` there is no model without an outcome, so the first is waited for.
        """
        for unit in self._running.values():
            self._executor.abort(unit, "the search ended")
        waiting = deque(units)
        outcomes: dict[tuple[int, int], Outcome] = {}
        wanted: set[int] = set()
        while (waiting or self._running) and not self._executor.lost:
            left = clock.left
            if left <= 0:
                if outcomes or not needs_one or self.is_interrupted or not self._may_run_late():
                    break
                self.overtime.was_needed, left = True, self._budget.clock.budget
            while (
                waiting
                and len(self._running) < self._executor.slots
                and waiting[0].key not in self._running
            ):
                rounds_left = math.ceil(len(waiting) / self._executor.slots)
                unit = replace(waiting.popleft(), seconds=SAFETY * left / rounds_left)
                wanted.add(id(unit))
                self._submit(unit)
            for unit, outcome in self._collect(left):
                if id(unit) in wanted and outcome.error is None:
                    outcomes[unit.key] = outcome
        return outcomes

    @property
    def unfinished(self) -> int:
        return len(self._open)

    @property
    def is_interrupted(self) -> bool:
        """By a signal, or by the loss of the executor. Open trials are left for a resume."""
        return self._budget.stop.is_set() or self._executor.lost is not None

    def _seconds_on_time(self) -> float:
        return self._budget.clock.left - self._reserve() - self._listener.seconds_needed()

    def _seconds_left(self) -> float:
        """A late model is better than none, so until there is one this includes overtime."""
        left = self._seconds_on_time()
        if self._has_model or not self._may_run_late():
            return left
        left = max(
            left + self.overtime.lost_share * self._budget.clock.elapsed, self.overtime.grace
        )
        if not self.overtime.has_begun or any(map(self._ends_soon, self._open.values())):
            return max(left, LEAST_SECONDS_FOR_A_TRIAL)
        return left

    def _may_run_late(self) -> bool:
        return self._executor.has_workers and self._budget.clock.left > -HUNG_SECONDS

    def _ends_soon(self, trial: RunningTrial) -> bool:
        """Whether its fits stop by themselves. A family that starts on few rows cannot."""
        family = self._planner.spaces[trial.proposal.candidate.algorithm].family
        return trial.proposal.paced and math.isinf(family.first_rows)

    def _collect(self, left: float) -> list[tuple[Unit, Outcome]]:
        finished = self._executor.collect(min(left, POLL_SECONDS))
        if not self._has_model and (
            finished or any(map(self._executor.seconds_fitting, self._running.values()))
        ):
            self.overtime.watch(self._executor.fitting_processes())
        for unit, _ in finished:
            del self._running[unit.key]
        return finished

    def _submit(self, unit: Unit) -> None:
        self._running[unit.key] = unit
        self._executor.submit(unit)

    def _fill_slots(self, left: float, may_open: bool = True) -> None:
        slots = self._executor.slots
        while len(self._running) < slots and left > 0:
            startable = [trial for trial in self._open.values() if trial.folds_to_start]
            trial = next((trial for trial in startable if trial.is_idle), None)
            # Until there is a model, all slots work on the first trial, if that is sure to be
            # quick.
            is_rush = (
                not self._done
                and slots <= self._judge.folds
                and any(t.proposal.paced for t in startable)
            )
            if trial is None and not is_rush:
                if not may_open:
                    return
                trial = self._open_trial(left, slots)
            if trial is None and not startable:
                return
            trial = trial or startable[0]
            helpers = max(1, min(slots // len(self._open), trial.folds_to_start))
            self._submit(trial.next_unit(SAFETY * left * helpers))

    def _open_trial(self, left: float, slots: int) -> RunningTrial | None:
        while self._next_number in self._done:
            self._next_number += 1
        number = self._next_number
        is_hopeless = (
            self._planned is None and self.states["failed"] == len(self._done) >= ALL_FAILING
        )
        if (
            len(self._done) + len(self._open) >= (self._planned or math.inf)
            or is_hopeless
            or ((self._has_model or self._open) and left <= LEAST_SECONDS_FOR_A_TRIAL)
        ):
            return None
        learns = self._repeats and (self._planner.grid is None or self._budget.prunes)
        if learns and min(self._open, default=number) <= number - slots:
            return None
        self._absorb(number - slots if self._repeats else math.inf)
        pace = None
        if self._planned is None and math.isfinite(left):
            if self._has_settled(number):
                return None
            pace = Pace(self._budget.clock.budget * min(slots, self._judge.folds + 1), left)
        if (proposal := self._planner.propose(number, self._library, pace, self._repeats)) is None:
            return None
        rule: Rule = never
        if self._budget.prunes:
            is_race = (
                self._library.scorer is not None
                and self._planner.spaces[proposal.candidate.algorithm].is_built_in
            )
            rule = (
                race_rule(self._library)
                if is_race
                else median_rule(self._judge.metric, self._fold_scores)
            )
        self._next_number += 1
        self._open[number] = RunningTrial(number, proposal, rule, self._judge)
        return self._open[number]

    def _has_settled(self, number: int) -> bool:
        """Whether going on would only fit the folds."""
        is_late = self._budget.clock.elapsed > LEAST_SECONDS_TO_SETTLE and self._budget.may_settle
        return is_late and number > max(LEAST_TRIALS_TO_SETTLE, 2 * self._library.last_real_gain)

    def _receive(self, unit: Unit, outcome: Outcome) -> Trial | None:
        if outcome.error is None:
            self.slowest_fit = max(self.slowest_fit, outcome.seconds)
        if (running := self._open.get(unit.trial)) is None:
            return None  # a fold that started before its trial was pruned
        trial = running.receive(
            unit.fold, outcome, self._budget.earlier_seconds + self._budget.clock.elapsed
        )
        if trial is None:
            return None
        del self._open[trial.number]
        brief, entry = replace(trial, details={}), None
        if trial.state == "complete":
            folds = [replace(fold, predictions=None, details={}) for fold in running.judged]
            entry = TrialResult(brief, np.vstack(running.predictions), folds)
            if not self._has_model:
                self._has_model, self.overtime.was_needed = True, self._seconds_on_time() < 0
        self._count(brief)
        self._unabsorbed[trial.number] = brief, entry
        self._listener.trial_finished(trial, entry)
        return trial

    def _count(self, trial: Trial) -> None:
        self._done.add(trial.number)
        self.states[trial.state] += 1
        if trial.state == "failed":
            self.failures[f"{trial.candidate.algorithm}: {trial.reason}"] += 1
        elif trial.state == "complete":
            self.best = min(
                filter(None, (self.best, trial)),
                key=lambda t: t.rank(self._judge.metric.higher_is_better),
            )

    def _absorb(self, up_to: float) -> None:
        for number in sorted(n for n in self._unabsorbed if n <= up_to):
            trial, entry = self._unabsorbed.pop(number)
            self._learn_from(trial)
            if entry is not None:
                self._listener.released(*self._library.add(entry))

    def _learn_from(self, trial: Trial) -> None:
        self._planner.note(trial)
        if trial.state == "complete":
            self._fold_scores.append(trial.fold_scores)

    def _abort_overdue(self) -> None:
        for unit in self._running.values():
            if self._executor.seconds_fitting(unit) > (limit := self._limit(unit)):
                self._executor.abort(
                    unit, f"a fit was killed after {limit:.3g} s (search.fit_time)"
                )

    def _limit(self, unit: Unit) -> float:
        if self._budget.fit_seconds:
            return self._budget.fit_seconds
        if math.isinf(self._budget.clock.budget):
            return max(HUNG_SECONDS, 50 * self.slowest_fit)
        if not self._has_model and (unit.paced or self.overtime.grace > 0):
            return math.inf  # it may be the only model there will be
        if unit.paced:
            return max(3 * unit.seconds, unit.seconds + 3)
        limit = max(self._budget.clock.budget / 2, unit.seconds + 3)
        return limit if self._has_model else limit / (1 - self.overtime.lost_share)

"""Opens a study's trials and keeps the executor busy with their steps, until the budget ends."""

import math

from sweepwright.config.tuned.search import PACING, SAMPLING
from sweepwright.tuning.callback import Progress
from sweepwright.tuning.dispatcher import Dispatcher
from sweepwright.tuning.objective import Job, JobResult
from sweepwright.tuning.running import RunningTrial
from sweepwright.tuning.study import Study


class Scheduler:
    """With a trial count, trial n is proposed and pruned from the results up to trial n - slots,
    whatever has finished since. That makes a sweep repeat exactly. A sweep on time alone uses
    every result at once.

    Examples
    --------
    >>> executor.load(objective)
    >>> Scheduler(study, Dispatcher(executor, Budget(60))).run()
    >>> study.best.candidate.params
    """

    def __init__(self, study: Study, dispatcher: Dispatcher) -> None:
        self._study, self._dispatcher = study, dispatcher
        self._budget, self._executor = dispatcher.budget, dispatcher.executor
        limits = (self._budget.trials, study.sampler.size)
        self._planned = min((limit for limit in limits if limit is not None), default=None)
        self._repeats = self._budget.trials is not None
        self._next_number = 0
        self._has_proposals = True
        self.open_trials: dict[int, RunningTrial] = {}
        self.has_ended_early = False

    def run(self) -> None:
        """Jobs may still be running when it returns."""
        study, dispatcher, budget = self._study, self._dispatcher, self._budget
        while (left := self._seconds_left()) > 0 and not dispatcher.is_interrupted:
            self._fill_slots(left)
            if not dispatcher.running:
                is_early = left > PACING.early_share * budget.seconds
                self.has_ended_early = self._planned is None and is_early
                break
            finished = [self._receive(job, result) for job, result in dispatcher.collect(left)]
            # Workers get their next step before the bookkeeping is done.
            self._fill_slots(self._seconds_left(), may_open=not any(finished))
            dispatcher.kill_overdue()
            progress = Progress(budget.left, len(study.finished), self._planned, study.best)
            for callback in study.callbacks:
                callback.tick(progress)
        study.tell_up_to(math.inf)

    def _seconds_left(self) -> float:
        if not self._executor.has_workers:
            return self._budget.search_left
        is_finishing = any(trial.proposal.stop_in_time for trial in self.open_trials.values())
        return self._budget.search_left_with_overtime(is_finishing)

    def _fill_slots(self, left: float, may_open: bool = True) -> None:
        slots = self._executor.slots
        while len(self._dispatcher.running) < slots and left > 0:
            startable = [trial for trial in self.open_trials.values() if trial.steps_to_start]
            trial = next((trial for trial in startable if trial.is_idle), None)
            if trial is None and not self._is_rush(startable, slots):
                if not may_open:
                    return
                trial = self._open_trial(left, slots)
            if trial is None and not startable:
                return
            trial = trial or startable[0]
            side_by_side = max(1, min(slots // len(self.open_trials), trial.steps_to_start))
            most = self._budget.for_jobs(left, trial.steps_to_start / side_by_side)
            self._dispatcher.submit(trial.next_job(most), self._jobs_to_come())

    def _jobs_to_come(self) -> float:
        trials = len(self._study.finished) + len(self.open_trials)
        if self._has_proposals and trials < (self._planned or math.inf):
            return math.inf
        return sum(trial.steps_to_start for trial in self.open_trials.values())

    def _is_rush(self, startable: list[RunningTrial], slots: int) -> bool:
        """Until there is a result, all slots work on the first trial, if it is sure to be quick."""
        is_quick = any(trial.proposal.paced for trial in startable)
        return is_quick and not self._study.finished and slots <= self._study.scoring.steps

    def _open_trial(self, left: float, slots: int) -> RunningTrial | None:
        study = self._study
        while self._next_number in study.finished or study.sampler.skips(self._next_number):
            self._next_number += 1
        number = self._next_number
        if not self._wants_a_trial(left):
            return None
        oldest = min(self.open_trials, default=number)
        if self._repeats and study.is_adaptive and oldest <= number - slots:
            return None
        study.tell_up_to(number - slots if self._repeats else math.inf)
        allowance = None
        if self._planned is None and math.isfinite(left):
            allowance = self._budget.allowance(left, min(slots, study.scoring.steps + 1))
        proposal = study.sampler.propose(number, allowance)
        self._has_proposals = proposal is not None
        if proposal is None:
            return None
        trial = RunningTrial(number, proposal, study.scoring)
        if study.pruner:
            trial.is_weak = study.pruner.rule(number, proposal)
            trial.stop_rule = study.pruner.stop_rule(number, proposal)
        self._next_number += 1
        self.open_trials[number] = trial
        return trial

    def _wants_a_trial(self, left: float) -> bool:
        finished = len(self._study.finished)
        if self._planned is not None and finished + len(self.open_trials) >= self._planned:
            return False
        have_all_failed = self._study.states["failed"] == finished >= SAMPLING.all_failing
        if self._planned is None and have_all_failed:
            return False
        is_only_hope = not self._budget.has_result and not self.open_trials
        return is_only_hope or left > PACING.least_trial_seconds

    def _receive(self, job: Job, result: JobResult) -> bool:
        """Returns whether that finished a trial."""
        if (running := self.open_trials.get(job.trial)) is None:
            return False  # a step that started before its trial was pruned
        sweep_seconds = self._budget.earlier_seconds + self._budget.elapsed
        if (trial := running.receive(job.step, result, sweep_seconds)) is None:
            return False
        del self.open_trials[trial.number]
        if trial.state == "complete":
            self._budget.note_result()
        self._study.finish(trial, running.results)
        return True

"""Keeps track of the jobs that an executor is running."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from sweepwright.core.clock import Timer
from sweepwright.tuning.budget import Budget
from sweepwright.tuning.executors.base import Executor
from sweepwright.tuning.objective import Job, JobKey, JobResult, JobResults

POLL_SECONDS = 0.1


class Dispatcher:
    """Submits jobs and collects them, and kills those that the budget says are overdue."""

    def __init__(self, executor: Executor, budget: Budget) -> None:
        self.executor, self.budget = executor, budget
        self.running: dict[JobKey, Job] = {}
        self._slowest = 0.0

    @property
    def is_interrupted(self) -> bool:
        """By a signal, or by the loss of the executor. Open trials are left for a resume."""
        return self.budget.stop.is_set() or self.executor.lost is not None

    @property
    def slowest(self) -> float:
        """The longest that a job has run, or has been running."""
        return max([self._slowest, *map(self.executor.seconds_running, self.running.values())])

    def submit(self, job: Job, to_come: float = math.inf) -> None:
        """Starts a job, for which there must be a free slot.

        It gets its share of the cores that would idle, if only so many jobs are still `to_come`.
        """
        at_once = min(self.executor.slots, len(self.running) + 1 + to_come)
        job = replace(job, cores=max(1, int(self.executor.cores // at_once)))
        self.running[job.key] = job
        self.executor.submit(job)

    def collect(self, seconds: float) -> list[tuple[Job, JobResult]]:
        """Waits a moment, of at most `seconds`, and returns the jobs that have ended."""
        ended = self.executor.collect(min(seconds, POLL_SECONDS))
        if not self.budget.has_result and (ended or self.slowest):
            self.budget.overtime.watch(self.executor.running_processes())
        for job, result in ended:
            del self.running[job.key]
            if result.error is None:
                self._slowest = max(self._slowest, result.seconds)
        return ended

    def kill_overdue(self) -> None:
        """Each such job comes back from `collect` with the reason as its error."""
        for job in self.running.values():
            limit = self.budget.kill_after(job, self._slowest)
            if self.executor.seconds_running(job) > limit:
                self.executor.abort(job, f"a fit was killed after {limit:.3g} s (search.fit_time)")

    def run_all(self, jobs: Sequence[Job], timer: Timer, needs_one: bool = False) -> JobResults:
        """Runs work that is no trial, such as a refit. What fails or comes late is left out.

        With `needs_one` there is no model without a result, so the first is waited for.
        """
        results: JobResults = {}
        if not jobs:
            return results
        for job in self.running.values():
            self.executor.abort(job, "the search ended")
        waiting, wanted = deque(jobs), set[int]()
        while (waiting or self.running) and not self.executor.lost:
            left = timer.left
            if left <= 0:
                if results or not needs_one or not self._may_run_late():
                    break
                self.budget.overtime.was_needed, left = True, self.budget.seconds
            while waiting and self._can_start(waiting[0]):
                # A fit of fixed length is of no use in part, so an even share would only waste it.
                in_a_row = 1 if waiting[0].rounds else math.ceil(len(waiting) / self.executor.slots)
                job = replace(waiting.popleft(), seconds=self.budget.for_jobs(left, in_a_row))
                self.submit(job, len(waiting))
                wanted.add(id(self.running[job.key]))
            for job, result in self.collect(left):
                if id(job) in wanted and result.error is None:
                    results[job.key] = result
        return results

    def _can_start(self, job: Job) -> bool:
        return len(self.running) < self.executor.slots and job.key not in self.running

    def _may_run_late(self) -> bool:
        return self.executor.has_workers and self.budget.may_run_late and not self.is_interrupted

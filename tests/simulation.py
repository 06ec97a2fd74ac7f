"""Sweeps on a simulated clock, on which a job takes as long as a test says."""

import math
from dataclasses import replace
from types import SimpleNamespace

from sweepwright.config.loading import load_pipeline
from sweepwright.core.clock import Clock
from sweepwright.data.tables import Table
from sweepwright.tasks.base import Runtime
from sweepwright.tasks.shared.preparing import prepare_task
from sweepwright.tasks.shared.sweep import TableSweep
from sweepwright.tasks.shared.task import TaskOptions
from sweepwright.tuning.budget import Budget
from sweepwright.tuning.dispatcher import Dispatcher
from sweepwright.tuning.executors.base import Executor
from sweepwright.tuning.objective import JobResult, run_job


class SimulatedClock(Clock):
    def __init__(self):
        self.time = 0.0

    def now(self):
        return self.time

    def processor_seconds(self):
        return self.time


class SimulatedExecutor(Executor):
    """A job really runs, but ends `seconds_for(job)` after its start. A paced one stops in time."""

    slots = 2

    def __init__(self, clock, seconds_for):
        super().__init__()
        self.clock, self._seconds_for = clock, seconds_for
        self.jobs, self.aborted, self.busy_seconds, self._running = [], [], 0.0, {}

    def load(self, objective):
        self._objective = objective

    def submit(self, job):
        assert len(self._running) < self.slots
        wanted = self._seconds_for(job)
        seconds = min(wanted, job.seconds) if job.paced else wanted
        self._running[job.key] = job, self.clock.time, seconds
        self.jobs.append(job)

    def seconds_running(self, job):
        return self.clock.time - self._running[job.key][1] if job.key in self._running else 0.0

    def abort(self, job, reason):
        if self._running.pop(job.key, None):
            self.aborted.append(job)
            self._finished.put((job, JobResult(error=reason)))

    def collect(self, timeout):
        if self._finished.empty():
            ends = [started + seconds for _, started, seconds in self._running.values()]
            self.clock.time = max(
                self.clock.time, min([self.clock.time + max(timeout, 1e-9), *ends])
            )
        for job, started, seconds in list(self._running.values()):
            if started + seconds <= self.clock.time:
                result = run_job(self._objective, replace(job, seconds=math.inf, paced=False))
                self._finished.put((job, replace(result, seconds=seconds)))
                self.busy_seconds += seconds
                del self._running[job.key]
        return super().collect(0)

    def close(self):
        self._running.clear()


def simulate(frame, target, sections, seconds, job_seconds, slow_steps=None):
    """A timed sweep of a table. `slow_steps` gives some of its task's methods a duration."""
    pipeline = load_pipeline(sections, {"data": {"target": target}, "search": {"time": seconds}})
    budget = Budget(clock=(clock := SimulatedClock()))
    budget.limit_to(pipeline.search)
    seconds_for = job_seconds if callable(job_seconds) else lambda job: job_seconds
    executor = SimulatedExecutor(clock, seconds_for)
    task = prepare_task(Table.of(frame, pipeline.data), pipeline, TaskOptions(executor.slots))
    for name, duration in (slow_steps or {}).items():
        setattr(task, name, _taking(duration, getattr(task, name), clock))
    runtime = Runtime(Dispatcher(executor, budget))
    summary = TableSweep(task, runtime).run().summary
    return SimpleNamespace(
        summary=summary, elapsed=clock.time, jobs=executor.jobs, executor=executor, task=task
    )


def _taking(seconds, method, clock):
    def slow(*arguments):
        clock.time += seconds
        return method(*arguments)

    return slow

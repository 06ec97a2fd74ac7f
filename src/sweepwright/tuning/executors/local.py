"""Runs fits in processes on this machine, one for each slot, so that any fit can be killed."""

import contextlib
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from io import BufferedReader
from pathlib import Path
from typing import Any, cast

import cloudpickle
import psutil

from sweepwright.core.children import families, kill_children, start_child, stop_child
from sweepwright.core.clock import SYSTEM_CLOCK, Clock, Timer
from sweepwright.core.machine import WORKER_BYTES, one_thread
from sweepwright.tuning.executors.base import Executor
from sweepwright.tuning.objective import Job, JobResult, Objective, run_job

MEMORY_CHECK_SECONDS = 0.1
# Finding the workers' children costs more than measuring them.
FAMILY_CHECK_SECONDS = 1.0
# The data, a fold of it, its matrix, and what a fit makes of that.
COPIES_OF_THE_DATA = 4
# A job that takes longer in this process is left to the workers, as are all after it.
QUICK_SECONDS = 0.25


class _Slot:
    """A worker process, and the thread that waits on its pipes."""

    def __init__(
        self,
        report: Callable[[tuple[Job, JobResult]], None],
        preload: Sequence[str],
        environment: dict[str, str],
        clock: Clock,
    ) -> None:
        self._preload, self._environment, self._clock = preload, environment, clock
        self.job: Job | None = None
        self.objective: Objective | None = None
        self.fitting: Timer | None = None
        self.process = self._start()
        self._report, self._loaded, self._closed = report, False, False
        self._abort_reason: str | None = None
        self._fitted_seconds = self.start_seconds = 0.0
        self.has_started = False
        self._lock = threading.Lock()
        self._inbox: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        threading.Thread(target=self._relay, daemon=True).start()

    def run(self, job: Job) -> None:
        self.job = job
        self._inbox.put(job)

    def abort(self, job: Job | None, reason: str) -> None:
        with self._lock:
            if job is not None and self.job is job:
                self._abort_reason = reason
                kill_children(self.process)

    @staticmethod
    def close_all(slots: list[_Slot]) -> None:
        """Together, since finding the processes to kill costs as much for one as for all."""
        for slot in slots:
            with slot._lock:
                slot._closed = True
        kill_children(*(slot.process for slot in slots))
        for slot in slots:
            slot.objective = None
            slot._inbox.put(None)

    def _start(self) -> subprocess.Popen[bytes]:
        return start_child("sweepwright.tuning.executors.worker", self._environment, self._preload)

    def _relay(self) -> None:
        cast(BufferedReader, self.process.stdout).peek(1)  # its greeting, or its end
        self.has_started = True
        while (job := self._inbox.get()) is not None:
            result, seconds = self._ask(job), self._fitted_seconds
            with self._lock:
                if result is None or self._abort_reason:
                    stop_child(self.process)
                    self._close_pipes()
                    crash = f"its worker crashed (exit code {self.process.returncode})"
                    result = result or JobResult(error=self._abort_reason or crash, seconds=seconds)
                    if not self._closed:
                        self.process, self._loaded = self._start(), False
                self.job, self._abort_reason = None, None
            self._report((job, result))
        self.process.wait()
        self._close_pipes()

    def _ask(self, job: Job) -> JobResult | None:
        requests, answers = self.process.stdin, self.process.stdout
        assert requests is not None and answers is not None
        self._fitted_seconds = 0.0
        try:
            if not self._loaded:
                pickle.load(answers)  # its greeting
                pickle.dump((Path.cwd(), sys.path), requests)
                cloudpickle.dump(self.objective, requests)
                self._loaded = True
            cloudpickle.dump(job, requests)
            requests.flush()
            used = pickle.load(answers)  # the worker has started and has its data
            self.start_seconds = self.start_seconds or used
            self.fitting = timer = Timer(clock=self._clock)
            cast(BufferedReader, answers).peek(1)  # until the fit or the worker ends
            self.fitting, self._fitted_seconds = None, timer.elapsed
            return pickle.load(answers)
        except OSError, EOFError, pickle.UnpicklingError:
            with contextlib.suppress(Exception):
                self.process.wait(1)  # for its own exit code
            return None
        except Exception as error:
            self._abort_reason = f"it cannot be sent to a worker: {error}"
            return None

    def _close_pipes(self) -> None:
        for pipe in (self.process.stdin, self.process.stdout):
            with contextlib.suppress(OSError):
                if pipe is not None:
                    pipe.close()


class LocalExecutor(Executor):
    """Runs jobs on this machine, in one worker process for each of the `environments`.

    Kills the largest running fit when all processes together pass `memory` bytes.
    """

    def __init__(
        self,
        environments: Sequence[dict[str, str]],
        memory: int,
        may_shrink: bool = False,
        preload: Sequence[str] = (),
        clock: Clock = SYSTEM_CLOCK,
    ) -> None:
        super().__init__()
        self._may_shrink = may_shrink
        self._slots = [_Slot(self._finished.put, preload, each, clock) for each in environments]
        self._memory, self._last_check = memory, Timer(MEMORY_CHECK_SECONDS)
        self._families: dict[int, list[psutil.Process]] = {}
        self._families_found = Timer(0)
        self._fits_here = True

    @property
    def slots(self) -> int:
        """The number of worker processes."""
        return len(self._slots)

    @property
    def start_seconds(self) -> float:
        """The processor time that a worker had used before its first job."""
        return max(slot.start_seconds for slot in self._slots)

    def make_room(self, objective_bytes: int) -> None:
        """Stops the workers whose data would not fit in memory, if `may_shrink`. One stays."""
        affordable = self._memory // (WORKER_BYTES + COPIES_OF_THE_DATA * objective_bytes)
        if self._may_shrink:
            kept = max(1, affordable)
            _Slot.close_all(self._slots[kept:])
            del self._slots[kept:]

    def load(self, objective: Objective) -> None:
        """Sets the objective, which each worker receives with its first job."""
        for slot in self._slots:
            slot.objective = objective

    def submit(self, job: Job) -> None:
        """Gives a job to an idle worker. There must be one."""
        idle = [slot for slot in self._slots if slot.job is None]
        slot = next((slot for slot in idle if slot.has_started), idle[0])
        if not slot.has_started and (result := self._run_here(slot.objective, job)):
            self._finished.put((job, result))
        else:
            slot.run(job)

    def _run_here(self, objective: Any, job: Job) -> JobResult | None:
        """While the workers start, a job that stops by itself need not wait for them.

        Its result counts only if it ended so early that the shorter time cannot have changed it.
        """
        is_allowed = self._fits_here and not job.paced and job.seconds > 2 * QUICK_SECONDS
        if not is_allowed or not getattr(objective, "is_light", lambda job: False)(job):
            return None
        with one_thread():
            result = run_job(objective, replace(job, seconds=2 * QUICK_SECONDS))
        self._fits_here = result.seconds < QUICK_SECONDS and not result.cut_short
        return result if self._fits_here else None

    def seconds_running(self, job: Job) -> float:
        """How long the job's fit has run, or 0 if it is not running."""
        timer = next((slot.fitting for slot in self._slots if slot.job is job), None)
        return timer.elapsed if timer else 0.0

    def running_processes(self) -> list[list[int]]:
        """For each running fit, the process ids of its worker and that worker's children."""
        workers = (slot.process.pid for slot in self._slots if slot.fitting)
        return [[member.pid for member in self._families.get(pid, [])] for pid in workers]

    def abort(self, job: Job, reason: str) -> None:
        """Kills the job's worker, which is replaced. The job fails with `reason`."""
        for slot in self._slots:
            slot.abort(job, reason)

    def collect(self, timeout: float) -> list[tuple[Job, JobResult]]:
        """Enforces the memory limit, waits briefly, and returns the finished jobs."""
        if self._last_check.expired:
            self._last_check = Timer(MEMORY_CHECK_SECONDS)
            self._enforce_memory()
        return super().collect(min(timeout, MEMORY_CHECK_SECONDS))

    def close(self) -> None:
        """Kills all workers."""
        _Slot.close_all(self._slots)

    def _enforce_memory(self) -> None:
        workers = {slot: slot.process for slot in self._slots}
        is_new = any(worker.pid not in self._families for worker in workers.values())
        if is_new or self._families_found.expired:
            self._families = families(workers.values())
            self._families_found = Timer(FAMILY_CHECK_SECONDS)
        sizes = {slot: _size(self._families.get(w.pid, [])) for slot, w in workers.items()}
        busy = [slot for slot in self._slots if slot.job]
        if busy and _size([psutil.Process()]) + sum(sizes.values()) > self._memory:
            largest = max(busy, key=sizes.__getitem__)
            reason = f"ran out of memory: the limit is {self._memory / 1e9:.2g} GB (search.memory)"
            largest.abort(largest.job, reason)


def _size(processes: list[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            total += process.memory_info().rss
    return total

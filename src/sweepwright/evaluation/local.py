"""Runs fits in processes on this machine, one for each slot, so that any fit can be killed."""

import contextlib
import pickle
import queue
import sys
import threading
from collections.abc import Callable
from io import BufferedReader
from pathlib import Path
from typing import cast

import cloudpickle
import psutil

from sweepwright.core.children import families, kill_children, start_child, stop_child
from sweepwright.core.clock import Clock
from sweepwright.core.machine import WORKER_BYTES
from sweepwright.evaluation.executor import Executor
from sweepwright.evaluation.problem import Outcome, Problem, Unit

MEMORY_CHECK_SECONDS = 0.1
# Finding the workers' children costs more than measuring them.
FAMILY_CHECK_SECONDS = 1.0
# The table, a fold of it, its matrix, and what a fit makes of that.
COPIES_OF_THE_TABLE = 4


class _Slot:
    """A worker process, and the thread that waits on its pipes."""

    def __init__(self, report: Callable[[tuple[Unit, Outcome]], None]) -> None:
        self.unit: Unit | None = None
        self.problem: Problem | None = None
        self.fitting: Clock | None = None
        self.process = start_child("sweepwright.evaluation.worker")
        self._report, self._loaded, self._closed = report, False, False
        self._abort_reason: str | None = None
        self._fitted_seconds = 0.0
        self._lock = threading.Lock()
        self._inbox: queue.SimpleQueue[Unit | None] = queue.SimpleQueue()
        threading.Thread(target=self._relay, daemon=True).start()

    def run(self, unit: Unit) -> None:
        self.unit = unit
        self._inbox.put(unit)

    def abort(self, unit: Unit | None, reason: str) -> None:
        with self._lock:
            if unit is not None and self.unit is unit:
                self._abort_reason = reason
                kill_children(self.process)

    @staticmethod
    def close_all(slots: list["_Slot"]) -> None:
        """Together, since finding the processes to kill costs as much for one as for all."""
        for slot in slots:
            with slot._lock:
                slot._closed = True
        kill_children(*(slot.process for slot in slots))
        for slot in slots:
            slot.problem = None
            slot._inbox.put(None)

    def _relay(self) -> None:
        while (unit := self._inbox.get()) is not None:
            outcome, seconds = self._ask(unit), self._fitted_seconds
            with self._lock:
                if outcome is None or self._abort_reason:
                    stop_child(self.process)
                    self._close_pipes()
                    crash = f"its worker crashed (exit code {self.process.returncode})"
                    outcome = outcome or Outcome(error=self._abort_reason or crash, seconds=seconds)
                    if not self._closed:
                        self.process, self._loaded = (
                            start_child("sweepwright.evaluation.worker"),
                            False,
                        )
                self.unit, self._abort_reason = None, None
            self._report((unit, outcome))
        self.process.wait()
        self._close_pipes()

    def _ask(self, unit: Unit) -> Outcome | None:
        requests, answers = self.process.stdin, self.process.stdout
        assert requests is not None and answers is not None
        self._fitted_seconds = 0.0
        try:
            if not self._loaded:
                pickle.dump((Path.cwd(), sys.path), requests)
                cloudpickle.dump(self.problem, requests)
                self._loaded = True
            pickle.dump(unit, requests)
            requests.flush()
            pickle.load(answers)  # the worker has started and has its table, so the fit begins
            self.fitting = clock = Clock()
            cast(BufferedReader, answers).peek(1)  # until the fit or the worker ends
            self.fitting, self._fitted_seconds = None, clock.elapsed
            return pickle.load(answers)
        except (OSError, EOFError, pickle.UnpicklingError):
            with contextlib.suppress(Exception):
                self.process.wait(1)  # for its own exit code
            return None
        except Exception as error:
            self._abort_reason = f"it cannot be sent to a worker: {error}"
            return None

    def _close_pipes(self) -> None:
        for pipe in (self.process.stdin, self.process.stdout):
            with contextlib.suppress(OSError):
                pipe and pipe.close()


class LocalExecutor(Executor):
    """Kills the largest running fit when all processes together pass `memory` bytes."""

    def __init__(self, workers: int, memory: int, may_shrink: bool = False) -> None:
        super().__init__()
        self._may_shrink = may_shrink
        self._slots = [_Slot(self._finished.put) for _ in range(workers)]
        self._memory, self._last_check = memory, Clock(MEMORY_CHECK_SECONDS)
        self._families: dict[int, list[psutil.Process]] = {}
        self._families_found = Clock(0)

    @property
    def slots(self) -> int:
        return len(self._slots)

    def make_room(self, table_bytes: int) -> None:
        affordable = self._memory // (WORKER_BYTES + COPIES_OF_THE_TABLE * table_bytes)
        if self._may_shrink:
            kept = max(1, affordable)
            _Slot.close_all(self._slots[kept:])
            del self._slots[kept:]

    def load(self, problem: Problem) -> None:
        for slot in self._slots:
            slot.problem = problem

    def submit(self, unit: Unit) -> None:
        next(slot for slot in self._slots if slot.unit is None).run(unit)

    def seconds_fitting(self, unit: Unit) -> float:
        clock = next((slot.fitting for slot in self._slots if slot.unit is unit), None)
        return clock.elapsed if clock else 0.0

    def fitting_processes(self) -> list[list[int]]:
        workers = (slot.process.pid for slot in self._slots if slot.fitting)
        return [[member.pid for member in self._families.get(pid, [])] for pid in workers]

    def abort(self, unit: Unit, reason: str) -> None:
        for slot in self._slots:
            slot.abort(unit, reason)

    def collect(self, timeout: float) -> list[tuple[Unit, Outcome]]:
        if self._last_check.expired:
            self._last_check = Clock(MEMORY_CHECK_SECONDS)
            self._enforce_memory()
        return super().collect(min(timeout, MEMORY_CHECK_SECONDS))

    def close(self) -> None:
        _Slot.close_all(self._slots)

    def _enforce_memory(self) -> None:
        workers = {slot: slot.process for slot in self._slots}
        is_new = any(worker.pid not in self._families for worker in workers.values())
        if is_new or self._families_found.expired:
            self._families = families(workers.values())
            self._families_found = Clock(FAMILY_CHECK_SECONDS)
        sizes = {slot: _size(self._families.get(w.pid, [])) for slot, w in workers.items()}
        busy = [slot for slot in self._slots if slot.unit]
        if busy and _size([psutil.Process()]) + sum(sizes.values()) > self._memory:
            largest = max(busy, key=sizes.__getitem__)
            reason = f"ran out of memory: the limit is {self._memory / 1e9:.2g} GB (search.memory)"
            largest.abort(largest.unit, reason)


def _size(processes: list[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            total += process.memory_info().rss
    return total

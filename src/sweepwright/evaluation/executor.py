"""The interface between the coordinator and whatever runs its fits."""

import contextlib
import queue
from abc import ABC, abstractmethod
from typing import Self

from sweepwright.evaluation.problem import Outcome, Problem, Unit


class Executor(ABC):
    """Each submitted unit comes back from `collect` once, unless the executor closes or is lost.

    `lost` says why it can run no more units, which is no fault of the trials that it had.
    """

    def __init__(self) -> None:
        self._finished: queue.SimpleQueue[tuple[Unit, Outcome]] = queue.SimpleQueue()
        self.lost: str | None = None

    @property
    @abstractmethod
    def slots(self) -> int:
        """How many units can run at once, now."""

    @property
    def has_workers(self) -> bool:
        """Whether anything is there to take a unit, sooner or later."""
        return True

    @abstractmethod
    def load(self, problem: Problem) -> None: ...

    @abstractmethod
    def submit(self, unit: Unit) -> None: ...

    @abstractmethod
    def seconds_fitting(self, unit: Unit) -> float:
        """How long its fit has run. It is 0 while the unit waits for a worker or travels."""

    @abstractmethod
    def abort(self, unit: Unit, reason: str) -> None:
        """Stops a running unit, which then comes back with `reason` as its error."""

    @abstractmethod
    def close(self) -> None: ...

    def fitting_processes(self) -> list[list[int]]:
        """For each fit that is running on this machine, the ids of its processes."""
        return []

    def make_room(self, table_bytes: int) -> None:  # noqa: B027
        """A chance to give up slots whose copies of the table would not fit in memory."""

    def collect(self, timeout: float) -> list[tuple[Unit, Outcome]]:
        """Waits up to `timeout` for a unit to finish, and returns all that have."""
        finished = []
        with contextlib.suppress(queue.Empty):
            finished.append(self._finished.get(timeout=max(timeout, 0)))
            while True:
                finished.append(self._finished.get_nowait())
        return finished

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

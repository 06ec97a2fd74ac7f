"""The interface between the coordinator and whatever runs its fits."""

import contextlib
import queue
from abc import ABC, abstractmethod
from typing import Self

from sweepwright.evaluation.problem import Outcome, Problem, Unit


class Executor(ABC):
    """Each submitted unit comes back from `collect` exactly once, unless the executor closes."""

    def __init__(self) -> None:
        self._finished: queue.SimpleQueue[tuple[Unit, Outcome]] = queue.SimpleQueue()

    @property
    @abstractmethod
    def slots(self) -> int:
        """How many units can run at once, now."""

    @abstractmethod
    def load(self, problem: Problem) -> None: ...

    @abstractmethod
    def submit(self, unit: Unit) -> None: ...

    @abstractmethod
    def abort(self, unit: Unit, reason: str) -> None:
        """Stops a running unit, which then comes back with `reason` as its error."""

    @abstractmethod
    def close(self) -> None: ...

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

"""The interface between the scheduler and whatever runs its fits."""

import contextlib
import queue
from abc import ABC, abstractmethod
from typing import Self

from sweepwright.tuning.objective import Job, JobResult, Objective


class Executor(ABC):
    """Runs jobs on workers, and returns their results.

    Each submitted job comes back from `collect` once, unless the executor closes or is lost.

    `lost` says why it can run no more jobs, which is no fault of the trials that it had. `cores` is
    how many its jobs share, if they run on one machine.
    """

    cores = 1

    def __init__(self) -> None:
        # A SimpleQueue waits for ever if a signal comes after its timeout, as after Ctrl-Z.
        self._finished: queue.Queue[tuple[Job, JobResult]] = queue.Queue()
        self.lost: str | None = None

    @property
    def start_seconds(self) -> float:
        """The time to replace a worker whose job was aborted, as measured so far."""
        return 0.0

    @property
    @abstractmethod
    def slots(self) -> int:
        """How many jobs can run at once, now."""

    @property
    def has_workers(self) -> bool:
        """Whether anything is there to take a job, sooner or later."""
        return True

    @abstractmethod
    def load(self, objective: Objective) -> None:
        """Sets the objective that the workers evaluate. Call it before `submit`."""

    @abstractmethod
    def submit(self, job: Job) -> None:
        """Starts a job without waiting for it. A slot must be free."""

    @abstractmethod
    def seconds_running(self, job: Job) -> float:
        """How long the job's fit has run. It is 0 while the job is queued or in transit."""

    @abstractmethod
    def abort(self, job: Job, reason: str) -> None:
        """Stops a running job, which then comes back with `reason` as its error."""

    @abstractmethod
    def close(self) -> None:
        """Releases the workers, and abandons any running jobs."""

    def running_processes(self) -> list[list[int]]:
        """For each fit that is running on this machine, the ids of its processes."""
        return []

    def make_room(self, objective_bytes: int) -> None:  # noqa: B027
        """Gives up any slots whose copies of the data would not fit in memory.

        By default it does nothing.
        """

    def collect(self, timeout: float) -> list[tuple[Job, JobResult]]:
        """Waits up to `timeout` for a job to finish, and returns all that have."""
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

"""The parts of a sweep that live on a Dask cluster's scheduler and workers."""

import asyncio
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import cloudpickle
from distributed import SchedulerPlugin, WorkerPlugin, get_worker

from sweepwright.tuning.objective import Job, JobResult, Objective, run_job


class Holder(WorkerPlugin):
    """Carries the objective to every worker, also to one that joins later."""

    def __init__(self, objective: Objective, preload: Sequence[str]) -> None:
        self.preload = preload
        self.packed = cloudpickle.dumps(objective)
        self.objective: Objective | None = None

    def setup(self, worker: Any) -> None:
        """Unpacks the objective on a worker, and limits native libraries to one thread."""
        from threadpoolctl import threadpool_limits

        for module in self.preload:  # only libraries that are loaded can be limited
            import_module(module)
        self.objective, self.packed = cloudpickle.loads(self.packed), b""
        self._limits = threadpool_limits(1)

    def teardown(self, worker: Any) -> None:
        """Restores the worker's thread limits."""
        self._limits.restore_original_limits()


class Releaser(SchedulerPlugin):
    """Removes a sweep's `Holder` when its client leaves, since a killed client cannot."""

    def __init__(self, sweep: str, client: str) -> None:
        self._sweep, self._client = sweep, client

    def remove_client(self, scheduler: Any, client: str) -> None:
        """Starts the clean-up if the client that left is this sweep's."""
        if client == self._client:
            self._releasing = asyncio.create_task(self._release(scheduler))

    async def _release(self, scheduler: Any) -> None:
        try:
            if self._sweep in scheduler.worker_plugins:
                await scheduler.unregister_worker_plugin(comm=None, name=self._sweep)
        finally:
            scheduler.remove_plugin(self._sweep)


def run_task(sweep: str, task: str, job: Job) -> JobResult:
    """Runs a job on a Dask worker, and returns its result.

    Tells the client when the fit begins and ends, since it may have waited in a queue.
    """
    worker = get_worker()
    holder: Any = worker.plugins.get(sweep)
    if holder is None:
        raise ConnectionError("a worker no longer has the data")
    worker.log_event(sweep, {"task": task, "worker": worker.address, "fitting": True})
    try:
        return run_job(holder.objective, job)
    finally:
        worker.log_event(sweep, {"task": task, "worker": worker.address, "fitting": False})

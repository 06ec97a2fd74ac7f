"""Runs fits on a Dask cluster. The data goes to each worker once, and no disk is shared."""

import contextlib
import logging
import uuid
from functools import partial
from typing import Any

import cloudpickle
from distributed import Client, KilledWorker, LocalCluster, WorkerPlugin, get_worker

from sweepwright.core.clock import Clock
from sweepwright.core.errors import InputError
from sweepwright.core.secrets import public_uri
from sweepwright.evaluation.executor import Executor
from sweepwright.evaluation.problem import Outcome, Problem, Unit, run_unit

CONNECT_SECONDS = 10
RECOUNT_SECONDS = 0.5


class _Holder(WorkerPlugin):
    """Carries the problem to every worker, also to one that joins later."""

    def __init__(self, problem: Problem) -> None:
        self.packed = cloudpickle.dumps(problem)
        self.problem: Problem | None = None

    def setup(self, worker: Any) -> None:
        import lightgbm  # noqa: F401
        from threadpoolctl import threadpool_limits

        self.problem, self.packed = cloudpickle.loads(self.packed), b""
        self._limits = threadpool_limits(1)

    def teardown(self, worker: Any) -> None:
        self._limits.restore_original_limits()


def _run(holder: str, unit: Unit) -> Outcome:
    plugin: Any = get_worker().plugins[holder]
    return run_unit(plugin.problem, unit)


class DaskExecutor(Executor):
    """Dask cannot stop a running task, so an aborted fit keeps its thread until it returns."""

    def __init__(self, address: str, local_workers: int, most: int | None) -> None:
        super().__init__()
        self._cluster = None
        if address == "local":
            self._cluster = LocalCluster(
                n_workers=local_workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                silence_logs=logging.CRITICAL,
            )
        try:
            self._client = Client(
                self._cluster or address, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {public_uri(address)}. "
                "Start one with `dask scheduler`, "
                "or correct search.dask."
            ) from error
        self._name = f"sweepwright-{uuid.uuid4().hex}"
        self._futures: dict[tuple[int, int], Any] = {}
        self._most, self._threads, self._counted = most, 0, Clock(0)

    @property
    def slots(self) -> int:
        if self._counted.expired and self._client.status == "running":
            with contextlib.suppress(OSError):
                self._threads = sum(self._client.nthreads().values())
            self._counted = Clock(RECOUNT_SECONDS)
        # With no worker yet, one unit waits at the scheduler for the first to join.
        return max(1, min(self._threads, self._most or self._threads))

    def load(self, problem: Problem) -> None:
        try:
            self._client.register_plugin(_Holder(problem), name=self._name)
        except Exception as error:
            raise InputError(
                f"The Dask cluster cannot load this sweep ({error}). Install the same Sweepwright, "
                "and any package of your own, on the scheduler and on every worker."
            ) from error

    def submit(self, unit: Unit) -> None:
        try:
            future = self._client.submit(
                partial(_run, self._name, unit), key=f"fit-{uuid.uuid4().hex}"
            )
        except Exception as error:
            self._finished.put((unit, Outcome(error=f"the Dask scheduler is gone: {error}"[:200])))
            return
        self._futures[unit.key] = future
        future.add_done_callback(partial(self._report, unit))

    def abort(self, unit: Unit, reason: str) -> None:
        if future := self._futures.pop(unit.key, None):
            future.cancel()
            self._finished.put((unit, Outcome(error=reason)))

    def close(self) -> None:
        self._futures.clear()
        if self._cluster is None:
            with contextlib.suppress(Exception):
                self._client.unregister_worker_plugin(self._name)
        self._client.close(timeout=2)
        if self._cluster is not None:
            for nanny in self._cluster.workers.values():
                with contextlib.suppress(Exception):
                    nanny.auto_restart = False
                    self._cluster.sync(nanny.process.process.kill)  # a fit would delay the close
            self._cluster.close()

    def _report(self, unit: Unit, future: Any) -> None:
        try:
            outcome = future.result()
        except KilledWorker:
            outcome = Outcome(error="its worker crashed, each time that it was tried")
        except BaseException as error:  # cancellation is not an Exception
            outcome = Outcome(error=f"{type(error).__name__}: {error}"[:500])
        if self._futures.get(unit.key) is future and self._futures.pop(unit.key, None):
            self._finished.put((unit, outcome))

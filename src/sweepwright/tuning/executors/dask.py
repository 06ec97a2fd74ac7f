"""Runs fits on a Dask cluster. The data goes to each worker once, and no disk is shared."""

import contextlib
import logging
import uuid
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import CancelledError
from functools import partial
from typing import Any

from distributed import Client, KilledWorker, LocalCluster

from sweepwright.core.clock import Timer
from sweepwright.core.errors import InputError
from sweepwright.core.secrets import public_uri
from sweepwright.tuning.executors.base import Executor
from sweepwright.tuning.executors.dask_cluster import Holder, Releaser, run_task
from sweepwright.tuning.objective import Job, JobResult, Objective

CONNECT_SECONDS = 10
ANSWER_SECONDS = 2
RECOUNT_SECONDS = 0.5
# How long jobs may wait behind aborted fits, with no fit beginning or ending.
STUCK_SECONDS = 600


class DaskExecutor(Executor):
    """Runs jobs on a Dask cluster.

    Dask cannot stop a running task, so an aborted fit keeps its thread until it returns.
    """

    def __init__(
        self, address: str, local_workers: int, most: int | None, preload: Sequence[str]
    ) -> None:
        super().__init__()
        self._preload = preload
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
        self._address, self._most = public_uri(address), most
        self._name = f"sweepwright-{uuid.uuid4().hex}"
        self._futures: dict[tuple[int, int], Any] = {}
        # By task: the worker that is fitting it, and since when. The client's thread writes it.
        self._fitting: dict[str, tuple[str, Timer]] = {}
        self._aborted: set[str] = set()
        self._threads: dict[str, int] = {}
        self._counted, self._heard = Timer(0), Timer()
        self._recount(CONNECT_SECONDS)

    @property
    def slots(self) -> int:
        """The cluster's usable threads, capped by `search.workers`, and at least 1."""
        self._recount()
        threads = self._usable_threads().total()
        # With no worker yet, one job waits at the scheduler for the first to join.
        return max(1, min(threads, self._most or threads))

    @property
    def has_workers(self) -> bool:
        """Whether the cluster had a worker when it was last asked."""
        return bool(self._threads)

    def load(self, objective: Objective) -> None:
        """Sends the objective to every worker, including those that join later."""
        try:
            self._client.subscribe_topic(self._name, self._on_event)
            self._client.register_plugin(Releaser(self._name, self._client.id), name=self._name)
            self._client.register_plugin(Holder(objective, self._preload), name=self._name)
        except Exception as error:
            if self._client.status != "running":
                self._lose_scheduler()
                return
            raise InputError(
                f"The Dask cluster cannot load this sweep ({error}). Install the same Sweepwright, "
                "and any package of your own, on the scheduler and on every worker."
            ) from error

    def submit(self, job: Job) -> None:
        """Submits a job, preferring workers that aborted fits do not hold."""
        task, usable = f"fit-{uuid.uuid4().hex}", self._usable_threads()
        # The scheduler takes the thread of an aborted fit for free, and would queue this behind it.
        workers = list(usable) if 0 < len(usable) < len(self._threads) else None
        try:
            future = self._client.submit(
                partial(run_task, self._name, task, job),
                key=task,
                workers=workers,
                allow_other_workers=workers is not None,
            )
        except Exception:
            if self._client.status == "running":
                raise
            self._lose_scheduler()
            return
        self._futures[job.key] = future
        future.add_done_callback(partial(self._report, job))

    def seconds_running(self, job: Job) -> float:
        """How long the job's fit has run, or 0 until a worker reports its start."""
        future = self._futures.get(job.key)
        fitting = self._fitting.get(future.key) if future else None
        return fitting[1].elapsed if fitting else 0.0

    def abort(self, job: Job, reason: str) -> None:
        """Cancels a job and reports it as failed. A fit that has begun runs on."""
        if future := self._futures.pop(job.key, None):
            self._aborted.add(future.key)
            future.release()  # cancels it, without waiting for the scheduler
            self._finished.put((job, JobResult(error=reason)))

    def collect(self, timeout: float) -> list[tuple[Job, JobResult]]:
        """Returns the finished jobs, and sets `lost` if the cluster is gone or stuck."""
        self._recount()
        fitting = set(self._fitting.copy())
        if self._client.status != "running":
            self._lose_scheduler()
        elif fitting and fitting <= self._aborted and self._heard.elapsed > STUCK_SECONDS:
            self.lost = (
                "The Dask workers are held by fits that hang, which Dask cannot stop. "
                "Restart those workers"
            )
        return super().collect(timeout)

    def close(self) -> None:
        """Disconnects, and stops the cluster if this executor started it."""
        self._futures.clear()
        # A client that is trying to reconnect logs its own closing as an error, with a traceback.
        log = logging.getLogger("distributed.client")
        was_disabled, log.disabled = log.disabled, True
        try:
            with contextlib.suppress(OSError):
                self._client.close(timeout=ANSWER_SECONDS)
        finally:
            log.disabled = was_disabled
        if self._cluster is not None:
            for nanny in self._cluster.workers.values():
                with contextlib.suppress(Exception):
                    nanny.auto_restart = False
                    self._cluster.sync(nanny.process.process.kill)  # a fit would delay the close
            self._cluster.close()

    def _recount(self, seconds: float = ANSWER_SECONDS) -> None:
        if not self._counted.expired or self._client.status != "running":
            return
        fitting = self._fitting.copy()
        with contextlib.suppress(OSError):
            self._threads = self._client.nthreads(callback_timeout=seconds)
            for task, fit in fitting.items():
                # A fit whose worker has left waits for another.
                if fit[0] not in self._threads and self._fitting.get(task) is fit:
                    self._fitting.pop(task, None)
        self._counted = Timer(RECOUNT_SECONDS)

    def _usable_threads(self) -> Counter[str]:
        """By worker, those that no aborted fit holds."""
        fitting = self._fitting.copy()
        held = Counter(fitting[task][0] for task in fitting if task in self._aborted)
        return Counter(self._threads) - held

    def _on_event(self, event: tuple[float, dict[str, Any]]) -> None:
        news, self._heard = event[1], Timer()
        if news["fitting"]:
            self._fitting[news["task"]] = news["worker"], self._heard
        else:
            self._fitting.pop(news["task"], None)

    def _report(self, job: Job, future: Any) -> None:
        try:
            result = future.result()
        except KilledWorker:
            result = JobResult(error="its worker crashed, each time that it was tried")
        except BaseException as error:
            # A fit's own errors come as results, so these are the cluster's.
            if isinstance(error, CancelledError | OSError) or self._client.status != "running":
                if self._futures.get(job.key) is future:
                    self._lose_scheduler()
                return
            result = JobResult(error=f"{type(error).__name__}: {error}"[:500])
        if self._futures.get(job.key) is future and self._futures.pop(job.key, None):
            self._finished.put((job, result))

    def _lose_scheduler(self) -> None:
        self.lost = (
            f"The Dask scheduler at {self._address} went away or dropped this sweep. "
            "Start it again, or correct search.dask in the run's pipeline.yaml"
        )

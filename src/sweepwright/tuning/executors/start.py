"""Starts the executor that a pipeline asks for."""

import os
from collections.abc import Sequence

from sweepwright.config.pipeline import Search
from sweepwright.core.children import ONE_THREAD
from sweepwright.core.clock import SYSTEM_CLOCK, Clock
from sweepwright.core.errors import InputError
from sweepwright.core.imports import require_extra
from sweepwright.core.machine import cpu_limit, default_workers, memory_limit
from sweepwright.tuning.executors.base import Executor
from sweepwright.tuning.executors.local import LocalExecutor

# Leaves a container some room, so that a fit is killed before the whole sweep is.
MEMORY_SHARE = 0.9


def start_executor(
    search: Search, preload: Sequence[str], clock: Clock = SYSTEM_CLOCK, shares_cores: bool = False
) -> Executor:
    """Starts the local or Dask executor that `search` asks for.

    Its workers begin by importing the modules in `preload`. Each has one thread, unless it
    `shares_cores`, as a user's own code does: few workers then get several threads each.
    """
    memory = search.memory or int(MEMORY_SHARE * memory_limit())
    most_values = max(map(len, search.worker_env.values()), default=1)
    workers = search.workers or (most_values if most_values > 1 else default_workers(memory))
    if search.dask is None:
        threads = str(max(1, cpu_limit() // workers))
        common = {name: os.environ.get(name, threads) for name in ONE_THREAD if shares_cores}
        environments = [
            common
            | {name: values[index % len(values)] for name, values in search.worker_env.items()}
            for index in range(workers)
        ]
        local = LocalExecutor(environments, memory, search.workers is None, preload, clock)
        # Whoever states the workers may want the other cores left alone.
        local.cores = min(search.workers or cpu_limit(), cpu_limit())
        return local
    if search.worker_env:
        raise InputError(
            "search.worker_env is for local workers. On Dask, start each worker with its own value."
        )
    require_extra("dask", "distributed")
    from sweepwright.tuning.executors.dask import DaskExecutor

    return DaskExecutor(search.dask, workers, search.workers, preload)

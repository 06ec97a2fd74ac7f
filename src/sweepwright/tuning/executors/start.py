"""Starts the executor that a pipeline asks for."""

from collections.abc import Sequence

from sweepwright.config.pipeline import Search
from sweepwright.core.clock import SYSTEM_CLOCK, Clock
from sweepwright.core.imports import require_extra
from sweepwright.core.machine import default_workers, memory_limit
from sweepwright.tuning.executors.base import Executor
from sweepwright.tuning.executors.local import LocalExecutor

# Leaves a container some room, so that a fit is killed before the whole sweep is.
MEMORY_SHARE = 0.9


def start_executor(search: Search, preload: Sequence[str], clock: Clock = SYSTEM_CLOCK) -> Executor:
    """Starts the local or Dask executor that `search` asks for.

    Its workers begin by importing the modules in `preload`.
    """
    memory = search.memory or int(MEMORY_SHARE * memory_limit())
    workers = search.workers or default_workers(memory)
    if search.dask is None:
        return LocalExecutor(workers, memory, search.workers is None, preload, clock)
    require_extra("dask", "distributed")
    from sweepwright.tuning.executors.dask import DaskExecutor

    return DaskExecutor(search.dask, workers, search.workers, preload)

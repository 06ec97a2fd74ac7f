"""Starts the executor that a pipeline asks for."""

from sweepwright.config.pipeline import Search
from sweepwright.core.imports import require_extra
from sweepwright.core.machine import default_workers, memory_limit
from sweepwright.evaluation.executor import Executor
from sweepwright.evaluation.local import LocalExecutor

# Leaves a container some room, so that a fit is killed before the whole sweep is.
MEMORY_SHARE = 0.9


def start_executor(search: Search) -> Executor:
    memory = search.memory or int(MEMORY_SHARE * memory_limit())
    workers = search.workers or default_workers(memory)
    if search.dask is None:
        return LocalExecutor(workers, memory, may_shrink=search.workers is None)
    require_extra("dask", "distributed")
    from sweepwright.evaluation.dask import DaskExecutor

    return DaskExecutor(search.dask, workers, search.workers)

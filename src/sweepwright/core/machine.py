"""The cores and memory that this process may use: in a container, a service or a batch job too."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

import psutil

OWN_CGROUPS = Path("/proc/self/cgroup")
CGROUP_ROOT = Path("/sys/fs/cgroup")
# Past `memory.high`, a process is not killed but all but stopped.
MEMORY_FILES = ("memory.max", "memory.high", "memory.limit_in_bytes")
# What a worker needs for its libraries and a modest table.
WORKER_BYTES = 400 * 2**20


def memory_limit() -> int:
    """In bytes: the machine's memory, or the tightest limit on this process."""
    limits = [psutil.virtual_memory().total]
    for folder in _cgroups("memory"):
        for name in MEMORY_FILES:
            limits += _numbers(folder / name)
    return min(limits)


def cpu_limit() -> int:
    """The cores that this process may run on, or fewer under a quota."""
    from joblib import cpu_count

    limits = [cpu_count()]
    for folder in _cgroups("cpu"):
        stated = _numbers(folder / "cpu.max") or (
            _numbers(folder / "cpu.cfs_quota_us") + _numbers(folder / "cpu.cfs_period_us")
        )
        if len(stated) == 2:  # with no quota, only the period is a number
            quota, period = stated
            limits.append(math.ceil(quota / period))
    return min(limits)


def default_workers(memory: int) -> int:
    """The number of workers: one for each core, if `memory` holds them and the main process."""
    return max(1, min(cpu_limit(), memory // WORKER_BYTES - 1))


def _cgroups(controller: str) -> Iterator[Path]:
    """This process's group and those above it, each of which may set a limit."""
    for line in _text(OWN_CGROUPS).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers:  # version 2 has one tree for all
            tree = CGROUP_ROOT
        elif controller in controllers.split(","):
            tree = CGROUP_ROOT / controller
        else:
            continue
        own = PurePosixPath(path.lstrip("/"))
        yield from (tree / group for group in (own, *own.parents))


def _numbers(file: Path) -> list[int]:
    """No limit is written as `max` or -1."""
    return [int(word) for word in _text(file).split() if word.isdigit()]


def _text(file: Path) -> str:
    try:
        return file.read_text("utf-8", "surrogateescape")
    except OSError:  # not Linux, or a container that shows only its own group
        return ""


def one_thread() -> AbstractContextManager[Any]:
    """For a block of small matrices, on which BLAS's threads would only wait for busy cores."""
    return _thread_pools().limit(limits=1)


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()

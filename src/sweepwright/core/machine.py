"""The cores and memory that this process may use, inside a container too."""

from pathlib import Path

import psutil

CGROUP_MEMORY_FILES = (
    Path("/sys/fs/cgroup/memory.max"),
    Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"),
)
# What a worker needs for its libraries and a modest table.
WORKER_BYTES = 400 * 2**20


def memory_limit() -> int:
    stated = [path.read_text("ascii").strip() for path in CGROUP_MEMORY_FILES if path.exists()]
    return min([psutil.virtual_memory().total, *(int(text) for text in stated if text.isdigit())])


def default_workers(memory: int) -> int:
    from joblib import cpu_count

    return max(1, min(cpu_count(), memory // WORKER_BYTES - 1))

"""Helper processes that talk over pipes and end with their parent.

`multiprocessing` would run a script that has no `__main__` guard again, and a pool breaks whole
when one of its workers is killed.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import IO

import psutil

from sweepwright.core.garbage import collect_rarely

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# glibc would hand each large temporary array back to the system, and fault it in again.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**26)}


def start_child(
    module: str, environment: dict[str, str] | None = None, arguments: Iterable[str] = ()
) -> subprocess.Popen[bytes]:
    """Runs `module` in a new Python process, with pipes to and from it.

    Its first argument is this process's id, for `adopt_parent`.
    """
    search_path = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, str(os.getpid()), *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        process_group=0,  # so it outlives a kill of ours for long enough to end its own children
        env=os.environ | ONE_THREAD | KEEP_MEMORY | search_path | (environment or {}),
    )


def families(children: Iterable[subprocess.Popen[bytes]]) -> dict[int, list[psutil.Process]]:
    """Each child, by its id, with all that it has started.

    In a virtual environment on Windows, the child is a launcher and Python is its child.
    """
    known, offspring = {}, defaultdict(list)
    for process in psutil.Process().children(recursive=True):  # reads every process, so only once
        with contextlib.suppress(psutil.Error):
            offspring[process.ppid()].append(process)
            known[process.pid] = process

    def family(process: psutil.Process) -> list[psutil.Process]:
        return [process, *(member for child in offspring[process.pid] for member in family(child))]

    # An id that was waited for may be another process's by now.
    living = [child.pid for child in children if child.returncode is None]
    return {pid: family(known[pid]) for pid in living if pid in known}


def kill_children(*children: subprocess.Popen[bytes]) -> None:
    """Kills them and all that they have started, without waiting."""
    living = [child for child in children if child.returncode is None]
    if not living:
        return
    for family in families(living).values():
        _kill_all(family)
    for child in living:
        child.kill()  # also where the system hides its list of processes


def kill_family(process: psutil.Process) -> None:
    """Kills a process, and all that it has started."""
    descendants = []
    with contextlib.suppress(psutil.Error):
        descendants = process.children(recursive=True)
    _kill_all([*descendants, process])


def _kill_all(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        # A group that it leads also holds the orphans, which are no longer its descendants.
        with contextlib.suppress(OSError, AttributeError):  # Windows has none
            os.killpg(process.pid, signal.SIGKILL)
        with contextlib.suppress(psutil.Error):
            process.kill()


def stop_child(process: subprocess.Popen[bytes]) -> None:
    """Kills it and all that it has started, and waits for its end."""
    kill_children(process)
    process.wait()


def adopt_parent() -> tuple[IO[bytes], IO[bytes]]:
    """In the child: returns the pipes from and to the parent, out of the way of a user's code."""
    collect_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Windows, Ctrl-C reaches it too
    threading.Thread(target=_exit_after, args=(int(sys.argv[1]),), daemon=True).start()
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    requests = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    return requests, answers


def _exit_after(parent_id: int) -> None:
    try:
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.25)
    finally:
        kill_family(psutil.Process())

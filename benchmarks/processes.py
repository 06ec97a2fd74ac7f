"""Runs a command and measures it from outside: wall time, and memory of all its processes."""

import contextlib
import subprocess
import tempfile
import time
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Measured:
    code: int
    output: str
    errors: str
    seconds: float
    peak_mb: float


def family_memory(process):
    total = 0
    with contextlib.suppress(psutil.Error):
        for member in [process, *process.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                total += member.memory_info().rss
    return total


def measure(command, cwd=None, poll=0.2, counts=lambda: True):
    """Memory is sampled while `counts()` holds."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = psutil.Popen([str(c) for c in command], cwd=cwd, stdout=output, stderr=errors)
        peak = 0
        while process.poll() is None:
            peak = max(peak, family_memory(process) * counts())
            with contextlib.suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                process.wait(poll)
        seconds = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        return Measured(process.returncode, output.read(), errors.read(), seconds, peak / 2**20)

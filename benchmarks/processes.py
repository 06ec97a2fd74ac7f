"""Runs a command and measures it from outside: wall time, and memory of all its processes."""

import contextlib
import math
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass

import httpx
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


def kill_family(process):
    for member in [*process.children(recursive=True), process]:
        with contextlib.suppress(psutil.Error):
            member.kill()


def measure(command, cwd=None, poll=0.2, counts=lambda: True, limit=math.inf):
    """While `counts()` holds, memory is sampled, and the command is killed at `limit` seconds."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = psutil.Popen([str(c) for c in command], cwd=cwd, stdout=output, stderr=errors)
        peak = 0
        while process.poll() is None:
            peak = max(peak, family_memory(process) * counts())
            if counts() and time.perf_counter() - started > limit:
                kill_family(process)
            with contextlib.suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                process.wait(poll)
        seconds = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        return Measured(process.returncode, output.read(), errors.read(), seconds, peak / 2**20)


@contextlib.contextmanager
def server(command, path, body):
    """Starts a server on a free port. Gives the port, and the seconds until its first answer."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    client, started = httpx.Client(timeout=60), time.perf_counter()
    process = psutil.Popen(
        [*command, "--port", str(port)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        while process.poll() is None:
            with contextlib.suppress(httpx.TransportError):
                client.post(f"http://127.0.0.1:{port}{path}", json=body).raise_for_status()
                break
            time.sleep(0.05)
        yield port, time.perf_counter() - started
    finally:
        client.close()
        kill_family(process)

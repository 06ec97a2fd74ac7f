"""Starts MLflow's UI."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable

import psutil

from sweepwright.core.errors import InputError
from sweepwright.core.secrets import public_uri
from sweepwright.tracking.address import sqlite_path

LOOPBACK = "127.0.0.1"


def start_ui(uri: str, port: int, tell: Callable[[str], None]) -> None:
    if uri.startswith(("http:", "https:")):
        return tell(f"That store is a server with its own UI. Open {public_uri(uri)}.")
    if (path := sqlite_path(uri)) is not None and not path.exists():
        raise InputError(
            f"There is no MLflow store at {path}. Run this where you ran `sweepwright tune`, "
            "or name a run folder."
        )
    try:
        socket.create_server((LOOPBACK, port)).close()
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on port {port} ({error}). Choose another --port."
        ) from None
    tell(
        f"MLflow's UI for {public_uri(uri)} is starting at http://{LOOPBACK}:{port}. "
        "Ctrl-C stops it."
    )
    # The URI goes by the environment, since anyone can read a command line.
    environment = (
        {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
        | dict(os.environ)
        | {"MLFLOW_BACKEND_STORE_URI": uri}
    )
    server = psutil.Popen(
        [
            sys.executable,
            "-m",
            "mlflow",
            "server",
            "--host",
            LOOPBACK,
            "--port",
            str(port),
            "--workers",
            "1",
        ],
        env=environment,
        stdin=subprocess.DEVNULL,
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if code := server.wait():
            raise OSError(f"MLflow's server ended with exit code {code}.")
    finally:
        with contextlib.suppress(psutil.Error):
            for process in [*server.children(recursive=True), server]:
                process.terminate()

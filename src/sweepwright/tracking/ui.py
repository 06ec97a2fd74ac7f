"""Starts MLflow's UI."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable

import psutil
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from sweepwright.core.errors import InputError
from sweepwright.core.secrets import public_uri
from sweepwright.store.run import RunFolder
from sweepwright.tracking import database
from sweepwright.tracking.address import is_server, recorded_uri, registry_uri, resolve_uri
from sweepwright.tracking.client import (
    SWEEP_TAG,
    TRAINING_PAGES,
    connect,
    explained,
    find_experiment,
)
from sweepwright.tracking.persistence import persistent
from sweepwright.tracking.tracker import QUICK_TO_FAIL

LOOPBACK = "127.0.0.1"


def start_ui(run: RunFolder | None, port: int, tell: Callable[[str], None]) -> None:
    """Serves MLflow's UI, and tells the address of the run's experiment or the latest sweep's.

    If the store is a server with its own UI, it only tells the address.
    """
    uri = recorded_uri(run.state()) if run else resolve_uri()
    if is_server(uri):
        for name, value in QUICK_TO_FAIL.items():
            os.environ.setdefault(name, value)
        page = f"/#/experiments{TRAINING_PAGES}"
        with contextlib.suppress(MlflowException):  # a browser may get in where we cannot
            page = _page(persistent(connect(uri)), run)
        address = public_uri(uri).rstrip("/") + page
        return tell(f"That store is a server with its own UI. Open {address}")
    database.refuse_absent(uri, "Run this where you ran `sweepwright tune`, or name a run folder.")
    try:
        socket.create_server((LOOPBACK, port)).close()
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on port {port} ({error}). Choose another --port."
        ) from None
    registry = registry_uri(uri)
    if is_server(registry) or registry.startswith("databricks"):
        registry = uri  # that one has a UI of its own
    with explained("Cannot open the store", uri):
        page = _page(connect(uri, registry), run)
    tell(f"MLflow's UI for {public_uri(uri)} is starting, and Ctrl-C stops it. Open")
    tell(f"http://{LOOPBACK}:{port}{page}")
    _serve(uri, registry, port)


def _page(client: MlflowClient, run: RunFolder | None) -> str:
    if run is not None:
        experiment = find_experiment(client, run.state()["experiment"])[1]
    else:
        experiments = [experiment.experiment_id for experiment in client.search_experiments()]
        latest = client.search_runs(experiments, f"tags.`{SWEEP_TAG}` LIKE '%'", max_results=1)
        experiment = latest[0].info.experiment_id if latest else None
    page = "experiments" if experiment is None else f"experiments/{experiment}/runs"
    return f"/#/{page}{TRAINING_PAGES}"


def _serve(uri: str, registry: str, port: int) -> None:
    # The URIs go by the environment, since anyone can read a command line.
    stores = {"MLFLOW_BACKEND_STORE_URI": uri, "MLFLOW_REGISTRY_STORE_URI": registry}
    environment = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"} | dict(os.environ) | stores
    options = ["--host", LOOPBACK, "--port", str(port), "--workers", "1"]
    # Its log would bury our address under a bare one, and a line for each request.
    options += ["--uvicorn-opts", "--log-level warning"]
    server = psutil.Popen(
        [sys.executable, "-m", "mlflow", "server", *options],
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

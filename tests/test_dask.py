import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
from distributed import Client
from support import (
    HOUSES,
    finished_trials,
    free_port,
    kill_family,
    running,
    sweep,
    table_for,
    wait_until,
    without_seconds,
)

DASK = [sys.executable, "-m", "dask"]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def test_dask_and_local_processes_give_the_same_leaderboard(tmp_path):
    boards = [
        without_seconds(
            sweep(
                tmp_path / str(dask),
                table_for("binary"),
                "bought",
                {"search": {"dask": dask}},
                trials=8,
                workers=2,
            ).leaderboard
        )
        for dask in (None, "local")
    ]
    assert boards[0] == boards[1]


def test_a_worker_killed_in_mid_fit_costs_nothing_once_another_joins(tmp_path):
    address = f"tcp://127.0.0.1:{(port := free_port())}"
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [*DASK, "worker", address, "--nthreads", 1, "--no-nanny", *loopback]
    pipeline = {
        "search": {"dask": address},
        "algorithms": {
            "mine": {"class": "own_models.Shrunk", "nap": 0.2, "shrink": {"low": 1, "high": 99}}
        },
    }
    (tmp_path / "elsewhere").mkdir()
    with (
        running([*DASK, "scheduler", "--port", port, *loopback], **QUIET),
        running(worker, cwd="elsewhere", **QUIET) as first,
        Client(address, timeout=60) as client,
        ThreadPoolExecutor() as threads,
    ):
        client.wait_for_workers(1)
        outcome = threads.submit(
            sweep,
            tmp_path,
            pd.read_csv(HOUSES),
            "price",
            pipeline,
            tracked=True,
            trials=5,
            workers=None,
        )
        wait_until(
            lambda: outcome.done() or (finished_trials("run") and any(client.processing().values()))
        )
        kill_family(first)
        with running(worker, cwd="elsewhere", **QUIET):
            summary = outcome.result(120).summary
    assert summary["trials"] == {"complete": 5, "pruned": 0, "failed": 0}
    from test_tracking import children

    assert len(children(f"sqlite:///{tmp_path}/mlflow.db", summary["mlflow_run_id"])) == 5

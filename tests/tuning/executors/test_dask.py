import contextlib
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client
from support import (
    COMMAND,
    HOUSES,
    child_runs,
    finished_trials,
    free_port,
    kill_family,
    running,
    sweep,
    table_for,
    wait_until,
    without_seconds,
)

import sweepwright

DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
NAPPING = {"mine": {"class": "own_models.Shrunk", "nap": 0.1, "shrink": {"low": 1, "high": 99}}}


class Cluster:
    """A scheduler and workers of one thread, started as a user would, in a folder of their own."""

    def __init__(self, folder):
        self.folder, self.stack, self.scheduler = folder, contextlib.ExitStack(), None

    def with_workers(self, count):
        """Starts whatever an earlier test has killed."""
        is_new = self.scheduler is None or self.scheduler.poll() is not None
        if is_new:
            self.stack.close()
            self.address, self.workers = f"tcp://127.0.0.1:{(port := free_port())}", {}
            self.scheduler = self._start("scheduler", "--port", port)
        for name in map(str, range(count)):
            if name not in self.workers:
                options = ["--nthreads", 1, "--no-nanny", "--name", name]
                self.workers[name] = self._start("worker", self.address, *options)
        if is_new:
            client = Client(self.address, timeout=60, set_as_default=False)
            self.client = self.stack.enter_context(client)
        wait_until(lambda: len(self.client.nthreads()) == len(self.workers))
        return self

    def plugins(self):
        """The sweeps' plugins, on the scheduler and on each worker."""
        names = self.client.run_on_scheduler(
            lambda dask_scheduler: [*dask_scheduler.plugins, *dask_scheduler.worker_plugins]
        )
        for more in self.client.run(lambda dask_worker: list(dask_worker.plugins)).values():
            names += more
        return [name for name in names if name.startswith("sweepwright")]

    def sweep(self, folder, algorithms, limits=None, **options):
        pipeline = {
            "search": {"dask": self.address} | (limits or {}),
            "algorithms": algorithms,
            "validation": {"folds": 2},
        }
        return sweep(folder, pd.read_csv(HOUSES), "price", pipeline, **options)

    def _start(self, *arguments):
        process = running([*DASK, *arguments, *LOOPBACK], cwd=self.folder, **QUIET)
        return self.stack.enter_context(process)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("elsewhere"))
    with cluster.stack:
        yield cluster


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


def test_a_worker_killed_in_mid_fit_costs_nothing_once_another_joins(tmp_path, cluster):
    client = cluster.with_workers(1).client
    with ThreadPoolExecutor() as threads:
        outcome = threads.submit(
            cluster.sweep, tmp_path, NAPPING, tracked=True, trials=5, workers=None
        )
        wait_until(
            lambda: outcome.done() or (finished_trials("run") and any(client.processing().values()))
        )
        while cluster.workers:
            kill_family(cluster.workers.popitem()[1])
        cluster.with_workers(1)
        summary = outcome.result(120).summary
    assert summary["trials"] == {"complete": 5, "pruned": 0, "failed": 0}
    assert len(child_runs(f"sqlite:///{tmp_path}/mlflow.db", summary["mlflow_run_id"])) == 5


def test_waiting_behind_a_fit_that_ran_too_long_is_not_fitting(tmp_path, cluster):
    naps = {"mine": {"class": "own_models.Shrunk", "nap": [4.5, 0]}}
    result = cluster.with_workers(1).sweep(tmp_path, naps, {"fit_time": 2}, search="grid", trials=2)
    states = {row["params"]["nap"]: row["state"] for row in result.leaderboard}
    assert states == {4.5: "failed", 0: "complete"}


def test_a_killed_tune_leaves_nothing_on_the_cluster(cluster):
    cluster.with_workers(1)
    wait_until(lambda: not cluster.plugins())  # nor does one that ended well
    tune = [*COMMAND, "tune", "--data", HOUSES, "--target", "price", "--algorithms", "linear"]
    options = ["--set", f"search.dask={cluster.address}", "--set", "tracking.enabled=false"]
    with running([*tune, *options, "--trials", 1000, "--out", "run"], **QUIET):
        wait_until(lambda: finished_trials("run"))
        assert cluster.plugins()
    wait_until(lambda: not cluster.plugins())


def test_a_hung_worker_is_passed_over_and_a_lost_scheduler_interrupts(tmp_path, cluster):
    """One sweep for both, since each costs its cluster."""
    grid = {"class": "slow_models.Gated", "gate": ["never", None, "later"]}
    cluster.with_workers(2)
    with ThreadPoolExecutor() as threads:
        outcome = threads.submit(
            cluster.sweep, tmp_path, {"mine": grid}, {"fit_time": 3}, search="grid", trials=3
        )
        try:
            wait_until(lambda: outcome.done() or (cluster.folder / "later.waiting").exists())
        finally:
            kill_family(cluster.scheduler)
        summary = outcome.result(120).summary
    assert summary["status"] == "interrupted"
    assert summary["trials"] == {"complete": 1, "pruned": 0, "failed": 1}
    assert Path("run/model/MLmodel").exists()

    settings = Path("run/pipeline.yaml")
    settings.write_text(settings.read_text().replace(cluster.address, "null"))
    Path("later").touch()
    summary = sweepwright.resume("run").summary
    assert summary["status"] == "finished"
    assert summary["trials"] == {"complete": 2, "pruned": 0, "failed": 1}


def test_a_function_that_the_cluster_lacks_runs_there_and_its_files_come_back(cluster):
    Path("only_here.py").write_text(
        "def fit(x, trial_dir):\n    print('x is', x)\n"
        "    (trial_dir / 'weights').write_text(str(x))\n    yield from (3 * x, 2 * x, x)\n"
    )
    pipeline = {
        "objective": {"function": "only_here:fit", "direction": "minimize"},
        "parameters": {"x": [1, 2, 3]},
        "search": {"dask": cluster.with_workers(2).address, "method": "grid"},
        "tracking": {"enabled": False},
    }
    assert sweepwright.tune(pipeline, out="run").best_params == {"x": 1}
    assert Path("run/trials/2/weights").read_text() == "3"
    assert Path("run/trials/2/stdout.log").read_text() == "x is 3\n"

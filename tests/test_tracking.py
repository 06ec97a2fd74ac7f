import json
import socket
import subprocess
import sys
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient
from playwright.sync_api import expect
from support import COMMAND, HOUSES, command, finished_trials, free_port, serving, sweep, wait_until

from sweepwright.core.secrets import public_uri, scrubbed

SLOW = "algorithms={mine: {class: own_models.Shrunk, nap: 0.1, shrink: {low: 1, high: 99}}}"


def children(uri, parent_id):
    client = MlflowClient(uri)
    found = client.search_runs(
        [client.get_run(parent_id).info.experiment_id], f"tags.mlflow.parentRunId = '{parent_id}'"
    )
    return sorted(found, key=lambda run: int(run.data.tags["sweepwright.trial"]))


def test_a_sweep_is_a_parent_with_a_child_for_each_trial(tmp_path):
    pipeline = {"algorithms": {"gradient_descent": {"learning_rate": [0.1, 900], "epochs": 40}}}
    result = sweep(
        tmp_path, pd.read_csv(HOUSES), "price", pipeline, tracked=True, search="grid", trials=None
    )
    uri, parent_id = f"sqlite:///{tmp_path}/mlflow.db", result.summary["mlflow_run_id"]
    client = MlflowClient(uri)
    parent, (good, diverged) = client.get_run(parent_id), children(uri, parent_id)
    assert (parent.info.status, len(parent.data.params["data.digest"])) == ("FINISHED", 64)
    assert {a.path for a in client.list_artifacts(parent_id)} == {
        "pipeline.yaml",
        "leaderboard.json",
        "summary.json",
        "report.html",
        "model",
    }
    assert (good.data.params["learning_rate"], good.data.metrics["score"]) == (
        "0.1",
        result.leaderboard[0]["score"],
    )
    assert len(client.get_metric_history(good.info.run_id, "train_loss")) == 40
    assert (diverged.info.status, diverged.data.tags["reason"]) == (
        "FAILED",
        "learning rate too high",
    )
    assert "0 were added" in command("sync", result.path).stdout


def test_odd_names_are_tracked_and_the_user_s_active_run_is_left_alone(tmp_path):
    generator = np.random.default_rng(0)
    frame = (
        pd.DataFrame(generator.normal(size=(60, 2000)))
        .add_prefix("column ")
        .assign(y=np.arange(60) % 2)
    )
    uri = f"sqlite:///{tmp_path}/mlflow.db"
    mlflow.set_tracking_uri(uri)
    try:
        with mlflow.start_run() as mine:
            pipeline = {"data": {"columns": list(frame.columns[:-1])}}
            result = sweep(
                tmp_path,
                frame,
                "y",
                pipeline,
                tracked=True,
                trials=1,
                metric="own_models.precision_at_ten",
            )
            assert mlflow.active_run() is mine
            assert not mlflow.get_run(mine.info.run_id).data.params
    finally:
        mlflow.set_tracking_uri(None)
    assert "p_10" in children(uri, result.summary["mlflow_run_id"])[0].data.metrics


def test_two_sweeps_make_and_share_one_store():
    arguments = [
        *COMMAND,
        "tune",
        "--data",
        HOUSES,
        "--target",
        "price",
        "--trials",
        "4",
        "--algorithms",
        "linear",
        "--workers",
        "1",
        "--json",
    ]
    sweeps = [
        subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        for _ in range(2)
    ]
    for process in sweeps:
        summary = json.loads(process.communicate()[0])
        assert len(children(f"sqlite:///{Path.cwd()}/mlflow.db", summary["mlflow_run_id"])) == 4


def test_a_server_that_stops_in_mid_sweep_loses_nothing_and_sees_no_secret_leak(tmp_path):
    port = free_port()
    server = [
        sys.executable,
        "-m",
        "mlflow",
        "server",
        "--backend-store-uri",
        "sqlite:///server.db",
        "--workers",
        1,
    ]
    uri = f"http://ann:s3cr3t@127.0.0.1:{port}"
    arguments = [
        *COMMAND,
        "tune",
        "--data",
        HOUSES,
        "--target",
        "price",
        "--trials",
        30,
        "--out",
        "run",
        "--set",
        SLOW,
        "--set",
        f"tracking.uri={uri}",
    ]

    def tracked():
        client = MlflowClient(public_uri(uri))
        return client.search_runs(
            [experiment.experiment_id for experiment in client.search_experiments()]
        )

    with serving(*server, port=port):
        process = subprocess.Popen(
            list(map(str, arguments)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        wait_until(lambda: len(tracked()) >= 3)
    output = process.communicate()[0]
    assert process.returncode == 0
    assert output.count("sweepwright sync") == 1
    assert "run sync again" in command("sync", "run", code=1).stderr
    assert "s3cr3t" not in output
    assert not [
        path for path in Path("run").rglob("*") if path.is_file() and b"s3cr3t" in path.read_bytes()
    ]
    with serving(*server, port=port):
        command("sync", "run")
        command("sync", "run")
        parent_id = json.loads(Path("run/summary.json").read_text())["mlflow_run_id"]
        delivered = children(public_uri(uri), parent_id)
        assert [
            (int(run.data.tags["sweepwright.trial"]), run.info.status) for run in delivered
        ] == [(n, "FINISHED") for n in range(30)]
        assert len(tracked()) == 31


def test_a_server_that_never_answers_does_not_hold_the_sweep():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        uri = f"http://127.0.0.1:{silent.getsockname()[1]}"
        output = command(
            "tune",
            "--data",
            HOUSES,
            "--target",
            "price",
            "--trials",
            1,
            "--out",
            "run",
            "--set",
            f"tracking.uri={uri}",
        )
    assert "sweepwright sync run" in output.stderr
    assert len(finished_trials("run")) == 1


@pytest.mark.parametrize(
    "uri",
    ["https://ann:p%40ss@host/x", "postgresql://ann:p@ss@host/db", "https://host/?token=p@ss"],
)
def test_credentials_are_scrubbed(uri):
    assert "ss" not in public_uri(uri) + scrubbed(f"{uri} as p@ss", uri)


def test_the_ui_shows_the_sweep_and_its_trials(runs, page):
    result = runs("binary")
    with serving(*COMMAND, "ui", result.path) as url:
        page.goto(f"{url}/#/experiments/1/runs")
        expect(page.get_by_role("link", name="run", exact=True).first).to_be_visible(timeout=60_000)
        page.goto(f"{url}/#/experiments/1/runs/{result.summary['mlflow_run_id']}")
        expect(page.get_by_text("0 linear").first).to_be_visible(timeout=60_000)

import asyncio
import json
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import alembic.command
import httpx
import mlflow
import numpy as np
import pandas as pd
import pytest
import sqlalchemy
from mlflow import MlflowClient
from mlflow.pyfunc import scoring_server
from mlflow.store.db import utils as mlflow_database
from playwright.sync_api import expect
from slow_proxy import slow_proxy
from support import (
    COMMAND,
    HOUSES,
    call,
    child_runs,
    command,
    finished_trials,
    serving,
    sweep,
)

import sweepwright
from sweepwright.core.errors import InputError
from sweepwright.tracking import tracker

SLOW = "algorithms={mine: {class: own_models.Shrunk, nap: 0.1, shrink: {low: 1, high: 99}}}"
MODEL_FILES = [
    "MLmodel",
    "code/sweepwright.zip",
    "conda.yaml",
    "data/model.skops",
    "python_env.yaml",
    "requirements.txt",
]
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def descent(tmp_path_factory):
    """A sweep with trials of every state, and its store: the default, in an awkward folder."""
    (folder := tmp_path_factory.mktemp("descent") / "my%20data").mkdir()
    rates = {"low": 1e-4, "high": 900, "log": True}
    pipeline = {
        "algorithms": {"gradient_descent": {"learning_rate": rates, "epochs": 40}},
        "search": {"ensemble": False},
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        result = sweep(folder, pd.read_csv(HOUSES), "price", pipeline, overrides={}, trials=14)
    assert (folder / "mlflow.db").exists()
    return result, json.loads((result.path / "run.json").read_text())["tracking_uri"]


def copy_store(descent, name="mlflow.db"):
    """Quicker than making a new one."""
    return f"sqlite:///{shutil.copy(descent[0].path.parent / 'mlflow.db', Path.cwd() / name)}"


def test_a_sweep_is_a_parent_with_a_child_for_each_trial(descent):
    result, uri = descent
    client, parent_id = MlflowClient(uri), result.summary["mlflow_run_id"]
    parent, trials = client.get_run(parent_id), child_runs(uri, parent_id)
    assert (parent.info.status, len(parent.data.params["data.digest"])) == ("FINISHED", 64)
    assert {a.path for a in client.list_artifacts(parent_id)} == {
        "pipeline.yaml",
        "leaderboard.json",
        "summary.json",
        "report.html",
        "model",
    }
    assert {(t.data.tags["state"], t.info.status, "score" in t.data.metrics) for t in trials} == {
        ("complete", "FINISHED", True),
        ("pruned", "FINISHED", False),
        ("failed", "FAILED", False),
    }
    assert "learning rate too high" in {trial.data.tags.get("reason") for trial in trials}
    (winner,) = [trial for trial in trials if "winner" in trial.data.tags]
    best = result.leaderboard[0]
    assert winner is trials[best["trial"]]
    assert winner.data.metrics["score"] == best["score"]
    assert winner.data.params["learning_rate"] == str(best["params"]["learning_rate"])
    assert parent.data.tags["best.learning_rate"] == winner.data.params["learning_rate"]
    assert len(client.get_metric_history(winner.info.run_id, "curves/train_loss")) == 40


def test_an_extended_sweep_has_one_winner_and_a_deleted_experiment_is_left_deleted(
    descent, in_process
):
    client = MlflowClient(uri := copy_store(descent))
    client.delete_experiment("1")
    space = {"gradient_descent": {"learning_rate": [0.001, 0.1], "epochs": 40}}
    pipeline = {"algorithms": space, "search": {"ensemble": False, "method": "grid"}}
    first = sweep(Path.cwd(), pd.read_csv(HOUSES), "price", pipeline, tracked=True, trials=1)
    assert sweepwright.resume("run", trials=1).summary["winner"]["trial"] == 1
    parent = client.get_run(first.summary["mlflow_run_id"])
    assert client.get_experiment(parent.info.experiment_id).name == "sweepwright-2"
    assert client.get_experiment("1").lifecycle_stage == "deleted"
    assert parent.data.tags["best.learning_rate"] == "0.1"
    assert [
        (trial.info.run_name, trial.data.tags.get("winner"))
        for trial in child_runs(uri, parent.info.run_id)
    ] == [("0 gradient_descent", None), ("winner: 1 gradient_descent", "true")]
    fetched = Path(client.download_artifacts(parent.info.run_id, "model/data/model.skops"))
    assert fetched.read_bytes() == Path("run/model/data/model.skops").read_bytes()


def test_a_store_from_an_older_mlflow_is_never_migrated(in_process):
    engine = sqlalchemy.create_engine(uri := f"sqlite:///{Path.cwd()}/mlflow.db")
    mlflow_database.InitialBase.metadata.create_all(engine)
    config = mlflow_database._get_alembic_config(uri)
    with engine.begin() as config.attributes["connection"]:
        alembic.command.upgrade(config, "+10")
    engine.dispose()
    before = Path("mlflow.db").read_bytes()
    tuned = call("tune", "--data", HOUSES, "--target", "price", "--trials", 1, "--out", "run")
    assert "mlflow db upgrade" in tuned.stderr
    for arguments in (["sync", "run"], ["export", "run", "--register", "houses"], ["ui", "run"]):
        with pytest.raises(InputError, match=re.escape(f"mlflow db upgrade {uri}")):
            call(*arguments)
    with pytest.raises(ValueError, match="mlflow db upgrade"):
        sweepwright.load("models:/houses/1")
    assert Path("mlflow.db").read_bytes() == before


def test_odd_names_are_tracked_and_the_user_s_active_run_is_left_alone(
    tmp_path, descent, in_process
):
    generator = np.random.default_rng(0)
    frame = (
        pd.DataFrame(generator.normal(size=(60, 600)))
        .add_prefix("column ")
        .assign(y=np.arange(60) % 2)
    )
    uri = copy_store(descent)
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
                algorithms="linear",
                metric="own_models.precision_at_ten",
            )
            assert mlflow.active_run() is mine
            assert not mlflow.get_run(mine.info.run_id).data.params
            assert (
                len(mlflow.get_run(result.summary["mlflow_run_id"]).data.params["data.columns"])
                == 5000
            )
    finally:
        mlflow.set_tracking_uri(None)
    assert "p_10" in child_runs(uri, result.summary["mlflow_run_id"])[0].data.metrics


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
        assert len(child_runs(f"sqlite:///{Path.cwd()}/mlflow.db", summary["mlflow_run_id"])) == 4


def test_a_slow_server_that_refuses_and_stops_loses_nothing_and_sees_no_secret_leak(descent):
    server = [sys.executable, "-m", "mlflow", "server", "--workers", 1]
    with (
        serving(*server, "--backend-store-uri", copy_store(descent, "server.db")) as url,
        slow_proxy(url) as proxy,
    ):
        proxy.stops_at = ("runs/create", 4)
        uri = proxy.url.replace("//", "//ann:s3cr3t@")
        settings = [SLOW, f"tracking.uri={uri}", "tracking.experiment=far"]
        tuned = command(
            *("tune", "--data", HOUSES, "--target", "price", "--trials", 6, "--out", "run"),
            *("--workers", 1),
            *(part for setting in settings for part in ("--set", setting)),
        )
        output = tuned.stdout + tuned.stderr
        assert output.count("sweepwright sync") == 1
        assert "s3cr3t" not in output
        assert not [
            p for p in Path("run").rglob("*") if p.is_file() and b"s3cr3t" in p.read_bytes()
        ]

        proxy.stops_at = ("model.skops", 1)
        assert "run sync again" in command("sync", "run", code=1).stderr
        proxy.stops_at = None
        assert "has all 6 trials; 0 were added" in call("sync", "run").stdout
        assert proxy.refused > 5
        uploads = [path.partition("/artifacts/model/")[2] for path in proxy.passed]
        assert list(filter(None, uploads)) == MODEL_FILES

        client = MlflowClient(url)
        parent_id = json.loads(Path("run/summary.json").read_text())["mlflow_run_id"]
        assert len(client.search_runs([client.get_run(parent_id).info.experiment_id])) == 7
        assert [
            (int(run.data.tags["sweepwright.trial"]), run.info.status)
            for run in child_runs(url, parent_id)
        ] == [(n, "FINISHED") for n in range(6)]
        fetched = Path(client.download_artifacts(parent_id, "model", "."))
        for name in MODEL_FILES:
            assert (fetched / name).read_bytes() == Path("run/model", name).read_bytes()


def test_a_server_that_never_answers_does_not_hold_the_sweep(monkeypatch, in_process):
    monkeypatch.setitem(tracker.PATIENCE_SECONDS, "remote", 1.0)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        uri = f"tracking.uri=http://127.0.0.1:{silent.getsockname()[1]}"
        options = "--target price --trials 1 --out run --set"
        output = call("tune", "--data", HOUSES, *options.split(), uri)
    assert "sweepwright sync run" in output.stderr
    assert len(finished_trials("run")) == 1


def test_mlflow_serves_csv_and_other_cases_as_it_does_json(tmp_path, in_process):
    codes = ["NA", "", "02134", "2134", "EU"]
    frame = pd.DataFrame({"region": codes * 20, "y": np.tile([0.0, 10, 20, 30, 40], 20)})
    frame = frame.assign(size=np.arange(100) % 7, y=frame.y + np.arange(100) % 7)
    result = sweep(tmp_path, frame, "y", algorithms="linear", trials=1)
    rows = frame.drop(columns="y")[:5]
    expected = list(result.model.predict(rows))
    assert min(np.diff(expected)) > 5
    app = httpx.ASGITransport(scoring_server.init(mlflow.pyfunc.load_model("run/model")))
    client = httpx.AsyncClient(transport=app, base_url="http://127.0.0.1")

    def post(**request):
        reply = asyncio.run(client.post("/invocations", **request)).json()
        return reply.get("message") or pytest.approx(
            [a["prediction"] for a in reply["predictions"]]
        )

    for table in (rows, rows.rename(columns=str.upper)):
        csv = table.to_csv(index=False)
        assert post(content=csv, headers={"Content-Type": "text/csv"}) == expected
        assert post(json={"dataframe_records": table.to_dict("records")}) == expected
        assert post(json={"instances": table.to_dict("records")}) == expected
        assert post(json={"inputs": table.to_dict("list")}) == expected
        assert post(json={"inputs": table.to_dict("records")[0]}) == expected[:1]
    assert "needs the column 'size'" in post(json={"dataframe_records": [{"region": "EU"}]})


def test_a_new_visitor_finds_the_winner_and_the_registered_model(descent, page, monkeypatch):
    result, uri = descent
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", registry := copy_store(descent, "registry.db"))
    with pytest.raises(InputError, match="NAME@ALIAS"):
        call("export", result.path, "--register", "a@b@c")
    call("export", result.path, "--register", "houses@champion")
    assert not MlflowClient(uri, uri).search_registered_models()
    assert MlflowClient(uri, registry).get_model_version_by_alias("houses", "champion")
    monkeypatch.chdir(result.path.parent)
    rows = pd.read_csv(HOUSES)
    loaded = sweepwright.load("models:/houses@champion")
    assert list(loaded.predict(rows)) == list(result.model.predict(rows))

    best = result.leaderboard[0]
    with Path("ui.log").open("w") as log, serving(*COMMAND, "ui", stderr=log):
        (address,) = re.findall(r"http://\S+", Path("ui.log").read_text())
        page.goto(address)
        page.get_by_role("link", name="run", exact=True).click(timeout=60_000)
        description = page.locator("p", has_text="Winner:")
        expect(description).to_contain_text(f"learning_rate={best['params']['learning_rate']}")
        expect(description).to_contain_text("epochs=40")
        with page.expect_popup() as popup:
            description.get_by_role("link").click()
        page = popup.value
        expect(page.get_by_text(f"winner: {best['trial']} gradient_descent").first).to_be_visible()
        page.get_by_role("tab", name="Model metrics").click()
        expect(page.get_by_role("heading", level=4).first).to_contain_text("train_loss")
        page.get_by_role("link", name="Models", exact=True).click()
        page.get_by_role("link", name="registered houses").click(timeout=60_000)
        expect(page.get_by_text("v1", exact=True)).to_be_visible()
        expect(page.get_by_text("estimate_high")).to_be_visible()

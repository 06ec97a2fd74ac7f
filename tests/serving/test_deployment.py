"""A server in use: its swaps, its log and its metrics."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pandas as pd
import pytest
from prometheus_client.parser import text_string_to_metric_families
from starlette.testclient import TestClient
from support import COMMAND, HOUSES, MARKUP, call, serving, table_for, wait_until

import sweepwright
from sweepwright import AutoRegressor
from sweepwright.serving import deployment
from sweepwright.serving.server import create_app

HOUSE = {"size": 123.456, "bedrooms": 3, "age": 10, "district": "centre"}


@pytest.fixture
def prices(in_process):
    """Exports two models, and gives what each says of the house."""
    houses, found = pd.read_csv(HOUSES), []
    for factor in (1, 2):
        fit = AutoRegressor(trials=1).fit(houses.drop(columns="price"), factor * houses.price)
        fit.export(f"{factor}.skops")
        found.append(round(fit.predict(HOUSE)[0]))
    return found


def samples(text):
    families = text_string_to_metric_families(text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_two_workers_swap_under_load_and_keep_the_old_model_over_a_broken_one(prices):
    shutil.copy("1.skops", "model.skops")
    stop, seen = threading.Event(), []

    def ask():
        with httpx.Client(base_url=url) as client:
            while not stop.wait(0.01):
                reply = client.post("/predict", json={"rows": [HOUSE] * 2}).raise_for_status()
                said = (round(answer["prediction"]) for answer in reply.json()["predictions"])
                seen.append((reply.headers["X-Sweepwright-Model"], *said))

    def log():
        return Path("log").read_text()

    with (
        Path("log").open("w") as file,
        serving(*COMMAND, "serve", "model.skops", "--workers", 2, stderr=file) as url,
        ThreadPoolExecutor(4) as threads,
    ):
        clients = [threads.submit(ask) for _ in range(4)]
        try:
            wait_until(lambda: len(seen) > 20)
            Path("model.skops").write_bytes(Path("2.skops").read_bytes()[:500])
            wait_until(lambda: log().count("stays in use") == 2)
            assert seen[-1][1] == prices[0]
            shutil.copy("2.skops", "model.skops")
            wait_until(lambda: log().count("Now serving") == 2 and seen[-1][1] == prices[1])
        finally:
            stop.set()
        assert [client.result() for client in clients] == [None] * 4
        assert httpx.get(f"{url}/health").json()["model"] == seen[-1][0]
        wait_until(lambda: log().count("POST /predict status=200") == len(seen))
        counted = samples(httpx.get(f"{url}/metrics").text)
    assert counted["sweepwright_requests_total", "/predict", "200"] == len(seen)
    assert sorted(answers for _, *answers in set(seen)) == [[price] * 2 for price in prices]
    assert "123.456" not in log() and "centre" not in log()


def test_metrics_count_refusals_unseen_categories_and_drift(prices):
    houses = pd.read_csv(HOUSES).dropna().assign(district="moon").to_dict("records")
    with TestClient(create_app("1.skops", "sesame")) as client:
        assert client.get("/metrics").status_code == 401
        client.headers["Authorization"] = "Bearer sesame"
        client.post("/predict", json={"rows": houses})
        client.post("/predict", json={"rows": [{}]})
        client.get("/secret-path")
        text = client.get("/metrics").text
    counted = samples(text)
    assert counted["sweepwright_unseen_categories_total", "district"] == len(houses)
    assert [counted["sweepwright_drifted", name] for name in ("district", "size")] == [1, 0]
    assert [counted["sweepwright_refusals_total", why] for why in ("token", "bad_input")] == [1, 1]
    assert counted[("sweepwright_latency_seconds_count",)] == 2
    assert "secret" not in text


def test_a_refit_points_to_its_origin_and_a_moved_alias_is_followed(runs, in_process, monkeypatch):
    from mlflow import MlflowClient

    first = runs("binary")
    uri = f"sqlite:///{first.path.parent}/mlflow.db"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", registry := f"sqlite:///{Path.cwd()}/registry.db")
    call("export", first.path, "--register", "churn", "--alias", "champion")
    served = deployment.Deployment("models:/churn@champion", (), print)
    table = table_for("binary", 120, seed=4).rename(columns={"size": MARKUP})
    second = sweepwright.refit("models:/churn@champion", table, out="run")
    tags = MlflowClient(uri).get_run(second.summary["mlflow_run_id"]).data.tags
    assert tags["refit_of"] == first.summary["mlflow_run_id"]
    call("export", "run", "--register", "churn", "--alias", "champion")
    version = MlflowClient(uri, registry).get_model_version_by_alias("churn", "champion")
    assert float(version.tags["score"]) == second.summary["estimate"]["value"]
    assert version.tags["data.digest"] == second.model.about["data_digest"]
    assert served.current.model.profile.rows == 300
    served.refresh()
    assert served.current.model.profile.rows == 120

import json
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import psutil
import pytest
from starlette.testclient import TestClient
from support import COMMAND, MARKUP, command, free_port, program, serving, sweep, table_for

from sweepwright.api.shipping import export_run
from sweepwright.core.errors import InputError
from sweepwright.serving import app
from sweepwright.serving.server import create_app
from sweepwright.store.run import RunFolder

TOKEN = {"Authorization": "Bearer sesame"}


@pytest.fixture(scope="module")
def server(runs):
    with (
        serving(*COMMAND, "serve", runs("regression").path, "--token", "sesame") as url,
        httpx.Client(base_url=url, headers=TOKEN, timeout=60) as client,
    ):
        yield client


@pytest.fixture
def rows():
    return json.loads(
        table_for("regression", 40, seed=1)
        .rename(columns={"size": MARKUP})
        .to_json(orient="records")
    )


def test_concurrent_requests_each_get_their_own_answer(server, runs, rows):
    assert server.get("/health").json()["engine"] == "onnx"
    with ThreadPoolExecutor(8) as threads:
        replies = threads.map(
            lambda row: server.post("/predict", json={"rows": [row], "interval": 0.8}).json()[
                "predictions"
            ][0],
            rows,
        )
    pd.testing.assert_frame_equal(
        pd.DataFrame(replies), runs("regression").model.predict_frame(rows, 0.8), rtol=1e-4
    )
    assert server.post("/predict", json={"rows": []}).json() == {"predictions": []}
    assert len(server.post("/predict", json={"rows": rows * 20}).json()["predictions"]) == 800


def test_bad_requests_are_refused_with_their_cause(server, rows):
    for bad in (
        rows[1] | {"count": "many"},
        rows[1] | {"count": [1]},
        {k: v for k, v in rows[1].items() if k != "count"},
    ):
        reply = server.post("/predict", json={"rows": [rows[0], bad]})
        assert (reply.status_code, reply.json()["detail"][0]["loc"]) == (
            422,
            ["body", "rows", 1, "count"],
        )
    for body in (
        b"{",
        b"[" * 100_000,
        b'{"rows": 1}',
        b'{"rows": [1]}',
        json.dumps({"rows": rows, "interval": 90}),
    ):
        assert server.post("/predict", content=body).status_code == 422
    assert server.post("/predict", content=b" " * (11 * 2**20)).status_code == 413
    assert server.post("/predict", content=(b" " * 2**20 for _ in range(11))).status_code == 413
    assert (
        server.post(
            "/predict", json={"rows": rows}, headers={"Authorization": "Bearer guess"}
        ).status_code
        == 401
    )


def test_a_long_text_among_short_ones_costs_no_more_than_its_size(server, rows):
    long = rows[0] | {"review": "great box " * 4000}
    short = server.post("/predict", json={"rows": rows}).json()["predictions"]
    [process] = [p for p in psutil.Process().children() if "sesame" in p.cmdline()]
    before = process.memory_info().rss
    answers = server.post("/predict", json={"rows": [*rows * 20, long, *rows * 20]}).json()
    assert process.memory_info().rss - before < 300 * 2**20
    assert answers["predictions"][-40:] == [pytest.approx(row, rel=1e-5) for row in short]


def test_a_long_answer_is_streamed_whole(runs, monkeypatch):
    monkeypatch.setattr(app, "BLOCK_CELLS", 30)
    model, rows = runs("binary").model, table_for("binary", 45).rename(columns={"size": MARKUP})
    body = {"rows": json.loads(rows.to_json(orient="records"))}
    reply = TestClient(create_app(str(runs("binary").path))).post("/predict", json=body)
    assert "content-length" not in reply.headers
    pd.testing.assert_frame_equal(
        pd.DataFrame(reply.json()["predictions"]), model.predict_frame(rows), atol=1e-4
    )


def test_a_model_whose_graph_does_not_run_is_served_through_python(tmp_path):
    frame = table_for("binary", 80)[["count", "bought"]]
    pipeline = {"algorithms": ["sklearn.linear_model.RidgeClassifier"]}
    run = sweep(tmp_path, frame, "bought", pipeline, trials=1).path
    with pytest.raises(InputError, match=r"does not run.*--format mlflow"):
        export_run(RunFolder(run), "onnx", Path("model.onnx"))
    port = free_port()
    with (
        Path("log").open("w") as log,
        serving(*COMMAND, "serve", run, port=port, stderr=log) as url,
    ):
        with socket.create_connection(("127.0.0.1", port)) as leaving:
            leaving.sendall(b"POST /predict HTTP/1.1\r\nHost: x\r\nContent-Length: 50\r\n\r\n{")
        assert httpx.post(f"{url}/predict", json={"rows": [{"count": 1}]}).status_code == 200
        assert httpx.get(f"{url}/health").json()["engine"] == "python"
    assert "Traceback" not in Path("log").read_text()


def test_the_openapi_schema_lists_the_model_s_columns(server):
    body = server.get("/openapi.json").json()["paths"]["/predict"]["post"]["requestBody"][
        "content"
    ]["application/json"]["schema"]
    assert body["properties"]["rows"]["items"]["properties"][MARKUP]["type"] == ["number", "null"]


def test_reasons_and_warnings_come_with_the_answer(server, runs, rows):
    odd = rows[1] | {"colour": "mauve", "count": 500}
    reply = server.post("/predict", json={"rows": [rows[0], odd], "reasons": 1}).json()
    effects = runs("regression").model.explain(odd).iloc[0, :-1]
    answer = reply["predictions"][1]
    assert answer["reason_1"] == effects.abs().idxmax()
    assert answer["effect_1"] == pytest.approx(effects[answer["reason_1"]], rel=1e-3)
    warned = [(warning["row"], warning["column"]) for warning in reply["warnings"]]
    assert warned == [(1, "count"), (1, "colour")]
    assert server.post("/predict", json={"rows": rows, "reasons": "all"}).status_code == 422


def test_an_open_address_needs_a_token():
    assert (
        "needs a token"
        in command("serve", "no-model-is-loaded", "--host", "0.0.0.0", code=2).stderr
    )


def test_the_java_client_gets_what_predict_gives(runs):
    result = runs("multiclass")
    result.export("client", "java")
    Path("client/Check.java").write_text(
        """public class Check { public static void main(String[] args) throws Exception {
            var row = new SweepwrightClient.Row(null, 3.0, "red", "00007",
            java.time.LocalDateTime.of(2025, 3, 4, 0, 0), "a \\"great\\"\\n box");
            var built = SweepwrightClient.Row.builder().count(3).colour("red").postcode("00007")
                .day(row.day()).review(row.review());
            if (!built.build().equals(row)) throw new AssertionError(built.build());
            var odd = new SweepwrightClient(args[0]).explain(built.colour("[mauve").build(), 2);
            System.out.println(odd.reasons().get(1).effect() + " " + odd.warnings().size());
            var answer = new SweepwrightClient(args[0]).predict(java.util.List.of(row, row)).get(1);
            System.out.println(answer.prediction());
            answer.probabilities().values().forEach(System.out::println);
            // The default client offers an upgrade to HTTP/2.
            var address = java.net.URI.create(args[0] + "/predict");
            var body = java.net.http.HttpRequest.BodyPublishers.ofString("{\\"rows\\": []}");
            var plain = java.net.http.HttpRequest.newBuilder(address).POST(body).build();
            var client = java.net.http.HttpClient.newHttpClient();
            for (int turn = 0; turn < 2; turn++)
                System.out.println(client.send(
                    plain, java.net.http.HttpResponse.BodyHandlers.ofString()).statusCode());
        }}"""
    )
    subprocess.run(
        [
            program("javac"),
            "--release",
            "17",
            "-Xlint:all",
            "-Werror",
            *Path("client").glob("*.java"),
        ],
        check=True,
    )
    with serving(*COMMAND, "serve", result.path) as url:
        example, check = (
            subprocess.check_output([program("java"), "-cp", "client", name, url], text=True)
            for name in ("Example", "Check")
        )
    row = {
        MARKUP: None,
        "count": 3,
        "colour": "red",
        "postcode": "00007",
        "day": "2025-03-04",
        "review": 'a "great"\n box',
    }
    effect, warnings, label, *probabilities, first_status, second_status = check.split()
    assert first_status == second_status == "200"
    effects = result.model.explain(row | {"colour": "[mauve"}).iloc[0, :-1]
    assert abs(float(effect)) == pytest.approx(effects.abs().nlargest(2).iloc[1], abs=1e-4)
    assert warnings == "1"
    assert example.startswith("Prediction[prediction=")
    assert label == result.model.predict(row)[0]
    np.testing.assert_allclose(
        list(map(float, probabilities)), result.model.predict_proba(row)[0], atol=1e-4
    )

import io
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import HOUSES, PROJECT, call, call_json, command, has_its_task

TRAINING_CODE = [
    f"sweepwright.{name}"
    for name in ("tuning", "algorithms", "features", "ensemble", "metrics", "tasks.shared")
]


def test_the_main_job_from_tune_to_export():
    output = command(
        "tune",
        "--data",
        HOUSES,
        "--target",
        "PRICE",
        "--trials",
        4,
        "--algorithms",
        "linear,lightgbm",
        "--json",
    )
    summary = json.loads(output.stdout)
    (run,) = Path("runs").iterdir()
    assert "regression" in output.stderr
    assert summary == json.loads((run / "summary.json").read_text())
    assert (summary["status"], summary["metric"], summary["rows"]) == ("finished", "rmse", 600)
    assert (
        summary["estimate"]["low"]
        < summary["estimate"]["value"]
        < summary["estimate"]["high"]
        < summary["baseline"]
    )
    assert summary["mlflow_run_id"] and Path("mlflow.db").exists()
    assert all((run / name).exists() for name in ("pipeline.yaml", "report.html", "model/MLmodel"))
    board = call_json("leaderboard", run)
    assert sorted(row["trial"] for row in board if row["algorithm"] != "ensemble") == [0, 1, 2, 3]
    assert "linear" in call("leaderboard", run).stdout
    answers = pd.read_csv(
        io.StringIO(
            command(
                "predict",
                f"runs:/{summary['mlflow_run_id']}/model",
                HOUSES,
                "--keep",
                "age",
                "--interval",
                0.9,
            ).stdout
        )
    )
    assert list(answers.columns) == ["age", "prediction", "lower", "upper"]
    call("export", run, "--format", "mlflow", "--out", "model", "--register", "houses")
    error = ((answers.prediction - pd.read_csv(HOUSES).price) ** 2).mean() ** 0.5
    assert call_json("evaluate", "models:/houses/1", HOUSES)["score"] == pytest.approx(error)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--data", "gone.csv", "--target", "price"], "no file"),
        (["--data", HOUSES, "--target", "prise"], "Did you mean 'price'"),
        (["--data", HOUSES], "--target"),
        (["--data", HOUSES, "--target", "price", "--metric", "f1"], "does not suit"),
        (
            [
                "--data",
                HOUSES,
                "--target",
                "price",
                "--set",
                "algorithms.linear.alpha={low: 2, high: 1}",
            ],
            "Swap",
        ),
        (["--data", HOUSES, "--target", "price", "--out", "mine"], "already exists"),
    ],
    ids=range(6),
)
def test_bad_input_exits_2_and_changes_nothing(arguments, message, tmp_path):
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("keep")
    assert message in command("tune", *arguments, code=2).stderr
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["mine", "notes.txt"]


def test_init_prints_a_pipeline_that_runs_and_force_replaces_only_the_run(in_process):
    customers = PROJECT / "pipelines" / "data" / "customers.csv"
    found = call_json("inspect", customers, "--target", "churned")
    assert {"name": "customer_id", "kind": "id", "missing": 0}.items() <= found["columns"][
        0
    ].items()
    assert [finding["kind"] for finding in found["findings"]] == ["id", "spellings"]
    Path("p.yaml").write_text(call("init", customers, "--target", "churned").stdout)
    arguments = ("tune", "p.yaml", "--trials", 1, "--out", "run", "--set", "tracking.enabled=false")
    output = call(*arguments)
    assert "positive class: 'yes'" in output.stderr
    assert all(
        words in output.stdout
        for words in ("Winner: linear", "baseline", "customer_id", "sweepwright predict run")
    )
    Path("run/notes.txt").write_text("keep")
    assert "--force" in command(*arguments, code=2).stderr
    call(*arguments, "--force")
    assert Path("run/notes.txt").exists()
    assert len(call_json("leaderboard", "run")) == 1


def test_predict_writes_whole_or_not_at_all_and_overwrites_nothing(runs):
    run = runs("binary").path
    table = pd.read_csv(run.parent / "table.csv", dtype=str)
    table.assign(count=[*table["count"][:-1], "x"]).to_csv("bad.csv", index=False)
    assert "row 300" in command("predict", run, "bad.csv", "--out", "out.csv", code=2).stderr
    assert [path.name for path in Path().iterdir()] == ["bad.csv"]
    assert (
        "--force"
        in command("predict", run, run.parent / "table.csv", "--out", "bad.csv", code=2).stderr
    )
    refused = command("predict", run, "bad.csv", "--out", "./bad.csv", "--force", code=2)
    assert "is the table" in refused.stderr
    refused = command("predict", run, "bad.csv", "--set", "search.seed=1", code=2)
    assert "search is fixed" in refused.stderr


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [
        (["--help"], ["pandas", "numpy", "pydantic"]),
        (["predict"], ["optuna", "mlflow", "skops", "sklearn", "lightgbm", *TRAINING_CODE]),
    ],
)
def test_a_command_imports_only_what_it_needs(arguments, absent, runs):
    if arguments == ["predict"]:
        arguments = ["predict", runs("binary").path, runs("binary").path.parent / "table.csv"]
    log = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "sweepwright", *arguments],
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & set(absent)


@pytest.mark.parametrize(
    "path",
    [
        path
        for path in sorted(PROJECT.glob("pipelines/*.yaml"))
        if has_its_task(path.read_text()) and not path.stem.startswith("own_")
    ],
    ids=lambda path: path.stem,
)
def test_each_shipped_pipeline_runs_and_beats_its_baseline(path, in_process):
    count = ["--trials", 4] if path.stem == "churn" else []
    output = call(
        "tune",
        path,
        "--set",
        "tracking.enabled=false",
        "--set",
        "search.time=null",
        *count,
        "--json",
    )
    assert json.loads(output.stdout)["beats_baseline"]
    assert ("The grid has 11 points" in output.stderr) == (path.stem == "house_grid")

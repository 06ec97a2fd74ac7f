"""Sweeps of the user's own function."""

import json
import math
import os
import re
import subprocess
import sys
from pathlib import Path

import optuna
import pytest
from mlflow import MlflowClient
from own_code import annotated, descending
from support import (
    HOUSES,
    PROJECT,
    UNTRACKED,
    child_runs,
    command,
    command_json,
    finished_trials,
    without_seconds,
)

import sweepwright
from sweepwright.core.errors import InputError

X = {"x": {"low": -5.0, "high": 5.0}}
NOTEBOOK = """
import sweepwright
centre = 2
def fit(x):
    return (x - centre) ** 2
options = {"overrides": {"tracking.enabled": False}, "out": "run", "trials": 6, "workers": 1}
sweepwright.sweep(fit, {"x": {"low": -5.0, "high": 5.0}}, direction="minimize", **options)
print(sweepwright.resume("run", trials=9, function=fit).best_params["x"])
"""


def tuned(function, parameters=X, **options):
    usual = {
        "direction": "minimize",
        "trials": 8,
        "workers": 1,
        "overrides": UNTRACKED,
        "out": "run",
    }
    return sweepwright.sweep(function, parameters, **usual | options)


def test_a_function_may_name_types_that_only_a_type_checker_imports():
    assert tuned(annotated, trials=2).summary["trials"]["complete"] == 2


def test_the_shipped_loop_is_tuned_tracked_reported_and_exported(page):
    uri = f"sqlite:///{Path.cwd()}/mlflow.db"
    pipeline = PROJECT / "pipelines" / "own_function.yaml"
    summary = command_json(
        "tune", pipeline, "--trials", 16, "--out", "run", "--set", f"tracking.uri={uri}"
    )
    assert summary["best_score"] < summary["start_score"]
    assert summary["trials"]["pruned"] > 0
    children = child_runs(uri, summary["mlflow_run_id"])
    best = children[summary["winner"]["trial"]]
    curve = MlflowClient(uri).get_metric_history(best.info.run_id, "curves/val_loss")
    assert (len(children), len(curve), curve[-1].value) == (16, 30, summary["best_score"])
    command("export", "run", "--format", "files", "--out", "best")
    assert json.loads(Path("best/params.json").read_text()) == summary["best_params"]
    assert Path("best/weights.npz").exists()
    assert "--format files" in command("predict", "run", HOUSES, code=2).stderr
    page.goto(Path("run/report.html").resolve().as_uri())
    titles = set(page.locator("h3").all_inner_texts())
    assert {"Learning curves", "The effect of learning_rate", "The effect of optimizer"} <= titles
    assert any("mattered" in title for title in titles)


def test_a_function_from_a_notebook_works_and_resumes():
    output = subprocess.run([sys.executable], input=NOTEBOOK, capture_output=True, text=True)
    assert float(output.stdout) == pytest.approx(2, abs=0.2), output.stderr
    assert len(finished_trials("run")) == 15
    assert "function=" in command("resume", "run", "--trials", 1, code=2).stderr


def test_output_and_tracebacks_reach_the_folder_and_mlflow_and_nan_costs_one_trial():
    def fit(kind):
        print("hello from", kind, os.environ["DEVICE"])
        os.system("echo and from a child")
        return {"fine": 1.0, "nan": math.nan}[kind]

    uri = f"sqlite:///{Path.cwd()}/mlflow.db"
    overrides = {"tracking.uri": uri, "search.worker_env": {"DEVICE": [6, 7]}}
    result = tuned(
        fit, {"kind": ["fine", "nan", "typo"]}, search="grid", workers=None, overrides=overrides
    )
    assert result.summary["trials"] == {"complete": 1, "pruned": 0, "failed": 2}
    printed = [Path(f"run/trials/{trial}/stdout.log").read_text() for trial in (0, 1)]
    assert printed == [
        "hello from fine 6\nand from a child\n",
        "hello from nan 7\nand from a child\n",
    ]
    assert any(
        re.search(r"KeyError.*test_function.py, line \d+", r) for r in result.summary["failures"]
    )
    failed = child_runs(uri, result.summary["mlflow_run_id"])[2].info.run_id
    assert (
        "KeyError" in Path(MlflowClient(uri).download_artifacts(failed, "stderr.log")).read_text()
    )


def test_repeats_are_averaged_over_seeds_and_an_edge_is_named(in_process):
    result = tuned(lambda x, seed: x + seed, {"x": [1, 2, 3]}, repeats=3, direction="maximize")
    assert (result.best_params, result.best_score) == ({"x": 3}, 4)
    assert result.summary["at_edge"] == {"x": "high"}


def test_optuna_s_sampler_and_pruner_are_used_as_they_are(in_process):
    sampler = optuna.samplers.GridSampler({"x": [2.0, 4.0]})
    pruner = optuna.pruners.ThresholdPruner(upper=2, n_warmup_steps=4)
    tuned(descending, sampler=sampler, pruner=pruner, trials=2)
    epochs = {
        trial["candidate"]["params"]["x"]: trial["rounds"] for trial in finished_trials("run")
    }
    assert epochs == {2.0: 12, 4.0: 5}


def test_a_sweep_repeats_on_several_workers():
    boards = [tuned(descending, trials=14, workers=2, out=out).leaderboard for out in "ab"]
    assert without_seconds(boards[0]) == without_seconds(boards[1])


def test_a_sweep_that_can_only_fail_stops_early_and_leaves_the_earlier_run(in_process):
    best = tuned(descending).best_score
    with pytest.raises(InputError, match=r"first 5 trials all failed alike.*ZeroDivision.*line"):
        tuned(lambda x: x / 0, trials=100, force=True)
    assert command_json("leaderboard", "run")[0]["score"] == best


@pytest.mark.parametrize(
    ("function", "options", "words"),
    [
        (lambda xx: 1, {}, "does not take the parameter 'x'. Did you mean 'xx'"),
        (lambda x, y: 1, {}, "needs 'y'"),
        (lambda x: 1, {"direction": None}, "direction="),
        (lambda x: 1, {"repeats": 2}, "needs its own seed"),
        (lambda x: None, {}, "never reported a value"),
        (lambda x: "good", {}, "a str, which is no score"),
        (lambda x: {"a": 1, "b": 2}, {}, "Set objective.metric"),
        (descending, {"metric": "los"}, "never reported 'los'.*Did you mean 'loss'"),
    ],
)
def test_bad_input_is_named_with_its_fix(in_process, function, options, words):
    with pytest.raises(InputError, match=words):
        tuned(function, **options)

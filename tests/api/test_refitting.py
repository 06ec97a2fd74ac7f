"""`refit` makes a model again with no search, and `compare` tells whether that helped."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import HOUSES, MARKUP, PROJECT, UNTRACKED, call, has_its_task, sweep, table_for

import sweepwright
from sweepwright.core.errors import InputError

pytestmark = pytest.mark.usefixtures("in_process")


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_on_the_same_data_it_gives_the_same_model(runs, task):
    old, table = runs(task), runs(task).path.parent / "table.csv"
    new = sweepwright.refit(old.path, table, out="run", overrides=UNTRACKED)
    numbers = [{member["trial"] for member in each.summary["members"]} for each in (old, new)]
    assert numbers[0] == numbers[1] == {row["trial"] for row in new.leaderboard} - {None}
    rows = old.model.read(pd.read_csv(table, dtype=str, keep_default_na=False))
    np.testing.assert_allclose(new.model.outputs(rows), old.model.outputs(rows), 0.02, 0.02)
    assert Path("run/report.html").exists()
    assert (
        sum(sweepwright.resume("run", trials=1).summary["trials"].values()) == len(numbers[0]) + 1
    )


def test_an_export_follows_new_rows_and_compare_sees_it(tmp_path):
    houses = pd.read_csv(HOUSES)
    old = sweep(tmp_path, houses, "price", {"validation": {"time": "age"}}, trials=2)
    assert str(tmp_path) not in repr(old.model.recipe.pipeline)
    old.export("old.onnx")
    dearer = houses.assign(price=2 * houses.price, agent=np.arange(len(houses)) % 3)
    new = sweepwright.refit("old.onnx", dearer, out="new", overrides=UNTRACKED)
    for answers in ("prediction", "upper"):
        then, now = (each.model.predict_frame(houses, 0.9)[answers] for each in (old, new))
        np.testing.assert_allclose(now, 2 * then, rtol=0.02)
    dearer[::2].to_csv("later.csv", index=False)
    result = json.loads(call("compare", "old.onnx", "new", "later.csv", "--json").stdout)
    assert result["better"] == "b"
    assert (
        result["difference"]["low"] < result["b"] - result["a"] < result["difference"]["high"] < 0
    )
    assert "cannot tell" in call("compare", "old.onnx", old.path, "later.csv").stdout
    with pytest.raises(InputError, match="needs the column 'size'"):
        sweepwright.refit("new", houses.drop(columns="size"))


def test_models_of_different_targets_are_not_compared(runs):
    table = table_for("binary").assign(grade=table_for("multiclass").grade)[1:]
    with pytest.raises(InputError, match="one target"):
        models = runs("binary").model, runs("multiclass").model
        sweepwright.compare(*models, table.rename(columns={"size": MARKUP}))


@pytest.mark.parametrize(
    "name", list(filter(has_its_task, ["corrected", "clustering", "forecasting"]))
)
def test_a_run_of_format_1_is_refitted(name):
    with zipfile.ZipFile(PROJECT / "tests" / "stored" / "format-1.zip") as stored:
        stored.extractall(members=[n for n in stored.namelist() if n.startswith(f"{name}/")])
    old = json.loads(Path(f"{name}/run/summary.json").read_text())
    new = sweepwright.refit(f"{name}/run", f"{name}/table.csv", out="new").summary
    assert [m["algorithm"] for m in new["members"]] == [m["algorithm"] for m in old["members"]]
    assert new["beats_baseline"] == old["beats_baseline"]
    call("report", f"{name}/run")


def test_a_refit_on_noise_promises_no_more_than_the_sweep_did(tmp_path):
    generator = np.random.default_rng(1)
    table = pd.DataFrame(generator.normal(size=(120, 12))).add_prefix("x")
    table["y"] = generator.normal(size=120)
    trees = {"decision_tree": {"max_features": {"low": 0.1, "high": 0.9}, "max_depth": 3}}
    pipeline = {"algorithms": trees, "search": {"ensemble": False, "prune": False}}
    old = sweep(tmp_path, table, "y", pipeline, trials=25)
    new = sweepwright.refit(old.path, table, out="new", overrides=UNTRACKED)
    assert old.summary["estimate"]["value"] > 1.01 * old.summary["winner"]["score"]
    assert new.summary["estimate"]["value"] == pytest.approx(
        old.summary["estimate"]["value"], 0.005
    )


def test_a_large_table_is_refitted_on_half_of_the_folds_unless_they_are_stated(tmp_path):
    table = table_for("regression", 8000)[["size", "count", "amount"]]
    old = sweep(tmp_path, table[:200], "amount", trials=1)
    for overrides, validation in [({}, "3 folds that"), ({"validation.folds": 4}, "4 folds")]:
        new = sweepwright.refit(old.path, table, overrides=UNTRACKED | overrides)
        assert new.summary["validation"].startswith(validation)
        assert new.summary["beats_baseline"]

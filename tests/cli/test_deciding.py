"""Thresholds, the top rows, new costs, and what `evaluate` says of them."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_score, recall_score
from support import MARKUP, call, sweep, table_for

import sweepwright
from sweepwright.core.errors import InputError


@pytest.fixture
def table():
    table = table_for("binary", 200, seed=5).rename(columns={"size": MARKUP})
    table.to_csv("new.csv", index=False)
    return table


def answers(*arguments):
    return pd.read_csv(io.StringIO(call("predict", *arguments).stdout))


def test_a_threshold_the_top_and_costs_decide_anew(runs, table):
    run = runs("binary").path
    for options in (
        ["--threshold", 0.2],
        ["--set", "costs={false_positive: 1, false_negative: 4}"],
    ):
        low = answers(run, "new.csv", *options)
        assert (low.prediction == "yes").equals(low.probability_yes > 0.2)
    top = answers(run, "new.csv", "--top", 7)
    assert set(top.index[top.prediction == "yes"]) == set(top.probability_yes.nlargest(7).index)
    assert sorted(top["rank"]) == list(range(1, 201))
    call("export", run, "--out", "low.onnx", "--threshold", 0.2)
    assert answers("low.onnx", "new.csv").prediction.equals(low.prediction)
    for model, *options in (
        (run, "--threshold", 30),
        (run, "--threshold", 0.3, "--top", 5),
        (runs("regression").path, "--top", 5),
    ):
        with pytest.raises(InputError):
            answers(model, "new.csv", *options)


def test_evaluate_counts_decisions_and_recalls_the_promise(runs, table):
    run = runs("binary")
    result = json.loads(call("evaluate", run.path, "new.csv", "--threshold", 0.2, "--json").stdout)
    truth, chosen = table.bought == "yes", run.model.predict_proba(table)[:, 1] > 0.2
    assert result["precision"] == pytest.approx(precision_score(truth, chosen))
    assert result["recall"] == pytest.approx(recall_score(truth, chosen))
    assert run.evaluate(table, metric="recall", threshold=0.2)["score"] == result["recall"]
    assert [top["rows"] for top in result["decisions"]["top"]] == [2, 10, 20, 40]
    assert result["promised"] == run.summary["estimate"] | {"kept": True}
    assert not result["is_training_data"]
    table.assign(bought=table.bought.to_numpy()[::-1]).to_csv("new.csv", index=False)
    shown = call("evaluate", run.path, "new.csv", "--by", "colour").stdout
    assert "clearly worse" in shown and "false_negative_rate" in shown


def test_the_training_rows_are_known_in_any_order_and_format(runs):
    run, rows = runs("binary"), table_for("binary").rename(columns={"size": MARKUP})
    assert "trained on" in call("evaluate", run.path, run.path.parent / "table.csv").stderr
    with pytest.warns(UserWarning, match="trained on"):
        assert run.evaluate(rows[::-1])["is_training_data"]


def test_a_rare_class_that_is_never_predicted_gets_a_threshold(tmp_path, in_process):
    generator = np.random.default_rng(0)
    x = generator.normal(size=3000)
    frame = pd.DataFrame({"x": x, "fraud": x + generator.logistic(size=3000) > 5})
    result = sweep(tmp_path, frame, "fraud", trials=1)
    [finding] = [each for each in result.summary["findings"] if each["kind"] == "rare_positive"]
    threshold = finding["fix"].split()[-1]
    assert f"--threshold {threshold}" in call("predict", result.path, "table.csv").stderr
    assert sweepwright.load(result.path).with_threshold(float(threshold)).predict(frame).any()

"""The model that is shipped is the one that the summary describes, and does as well as it says."""

from dataclasses import replace

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from support import command, finished_trials, sweep

import sweepwright
from sweepwright import AutoRegressor
from sweepwright.config.tuned.training import PREPROCESSING

pytestmark = [
    pytest.mark.usefixtures("in_process"),
    pytest.mark.filterwarnings("ignore:.*gives the target away"),
]
BY_TIME = {"validation": {"time": "day"}}


def amounts(rows, seed):
    """A skewed target, whose mean is 20% above what a fit of its logarithm gives."""
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(generator.uniform(-1, 1, (rows, 2)), columns=["a", "b"])
    frame["day"] = generator.integers(0, 300, rows)
    return frame.assign(y=np.exp(2 + frame.a - frame.b / 2 + generator.normal(0, 0.6, rows)))


def lines(rows, seed):
    frame = amounts(rows, seed)
    return frame.assign(y=3 * frame.a + np.random.default_rng(seed + 99).normal(size=rows))


def holds(summary, model, fresh):
    error = np.sqrt(np.mean((model.predict(fresh) - fresh.y) ** 2))
    return summary["estimate"]["low"] <= error <= summary["estimate"]["high"]


@pytest.mark.parametrize("way", ["winner", "time split", "--trial", "resume"])
def test_every_way_to_a_model_delivers_what_was_claimed(way, tmp_path):
    pipeline = {"steps": {"target_transform": "log"}} | (BY_TIME if way == "time split" else {})
    result = sweep(tmp_path, amounts(3000, 0), "y", pipeline, trials=1, algorithms=["linear"])
    if way == "resume":
        result = sweepwright.resume(result.path, trials=2)
    model = result.model
    if way == "--trial":
        command("export", result.path, "--format", "skops", "--trial", 0, "--out", "one.skops")
        model = sweepwright.load("one.skops")
    fresh = amounts(20_000, 1)
    assert holds(result.summary, model, fresh)
    assert model.predict(fresh).mean() == pytest.approx(fresh.y.mean(), rel=0.05)


def test_trials_of_two_releases_each_keep_their_own_steps(tmp_path, monkeypatch):
    def table(rows, seed):
        frame = lines(rows, seed)
        return frame.assign(y=frame.y / 5 + np.sin(4 * frame.b))

    pipeline = {"steps": {"expansion": "piecewise"}, "search": {"prune": False}}
    space = {"linear": {"alpha": {"low": 0.01, "high": 1}}}
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(
            "sweepwright.features.expansion.PREPROCESSING", replace(PREPROCESSING, most_ramps=21)
        )
        run = sweep(tmp_path, table(500, 0), "y", pipeline, trials=1, algorithms=space).path
    result = sweepwright.resume(run, trials=1)
    assert len(result.summary["members"]) == 2
    assert holds(result.summary, result.model, table(10_000, 1))


def test_the_interval_holds_on_a_log_normal_target():
    def table(rows, seed):
        x = (generator := np.random.default_rng(seed)).normal(size=(rows, 3))
        return pd.DataFrame(x).add_prefix("x"), np.exp(x[:, 0] + generator.normal(size=rows))

    x, y = table(100_000, 99)
    fresh, held = x.assign(y=y), 0
    for seed in range(40):
        model = AutoRegressor(trials=1, algorithms=["linear"]).fit(*table(500, seed))
        held += holds(model.summary_, model, fresh)
    assert held >= 36


def test_boosting_goes_on_after_a_sample_of_columns_that_gives_no_split():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame({"x": generator.normal(size=600), "flag": np.arange(600) % 200 == 0})
    y = 3 * frame.x + generator.normal(0, 0.2, 600)
    space = {"lightgbm": {"colsample_bytree": 0.5, "n_estimators": 100}}
    assert AutoRegressor(trials=1, algorithms=space).fit(frame, y).score(frame, y) > 0.97


def test_four_distinct_rows_give_a_model():
    frame = pd.DataFrame({"x": [1.5, 2.5, 3.5, 4.5] * 100, "z": [1.5, 7, 2, 9] * 100})
    model = AutoRegressor(trials=3).fit(frame, [1.1, 5.2, 2.3, 8.4] * 100)
    assert model.summary_["skipped"] == []
    assert np.isfinite(model.predict(frame)).all()


def test_a_last_step_that_fails_is_named_and_costs_no_model():
    def picky(y_true, y_pred):
        if len(y_true) not in (40, 200):  # a fold, or all of them
            raise RuntimeError("no luck")
        return np.abs(y_true - y_pred).mean()

    frame = lines(250, 0)
    options = {"algorithms": ["linear"], "pipeline": {"validation": {"holdout": 0.2}}}
    model = AutoRegressor(trials=2, metric=picky, **options).fit(frame[["a"]], frame.y)
    assert ["no luck" in sentence for sentence in model.summary_["skipped"]] == [True, True]
    assert model.score(frame[["a"]], frame.y) > 0.6


def test_a_count_gets_no_negative_prediction_or_bound(tmp_path):
    frame = lines(600, 0)[["a"]]
    frame["y"] = np.random.default_rng(0).poisson(np.exp(4 * frame.a - 1))
    result = sweep(tmp_path, frame, "y", trials=1, algorithms=["linear"])
    answers = result.model.predict_frame(frame, interval=0.9)
    assert (answers.prediction.min(), answers.lower.min()) == (0, 0)
    error = np.sqrt(np.mean((answers.prediction - frame.y) ** 2))
    assert result.summary["estimate"]["value"] == pytest.approx(error, rel=0.03)
    command("export", result.path, "--format", "onnx", "--out", "model.onnx")
    outputs = onnxruntime.InferenceSession("model.onnx").run(None, {"a": frame[["a"]].to_numpy()})
    np.testing.assert_allclose(np.hstack(outputs), answers, atol=1e-4)


@pytest.mark.parametrize("is_cut_short", [False, True])
def test_the_summary_describes_the_model_after_a_refit(
    is_cut_short, tmp_path, in_process, monkeypatch
):
    if is_cut_short:
        monkeypatch.setattr(
            in_process, "changed", lambda _, u: replace(u, seconds=0) if u.step < 0 else u
        )
    frame, space = lines(400, 0), {"gradient_descent": {"epochs": 40}}
    result = sweep(tmp_path, frame, "y", BY_TIME, trials=1, algorithms=space)
    summary = result.summary
    by_equation = summary["intercept"] + sum(
        frame[name] * value for name, value in summary["coefficients"].items()
    )
    np.testing.assert_allclose(result.model.predict(frame), by_equation, atol=1e-4)
    assert holds(summary, result.model, lines(10_000, 1))
    assert summary["not_refitted"] == [0] * is_cut_short
    assert ("did not finish" in (result.path / "report.html").read_text()) == is_cut_short


def test_a_rate_that_pacing_raised_is_the_one_recorded(tmp_path, in_process, monkeypatch):
    monkeypatch.setattr(in_process, "changed", lambda _, job: replace(job, paced=job.step >= 0))
    space = {"lightgbm": {"learning_rate": 0.01, "n_estimators": 20}}
    result = sweep(tmp_path, lines(600, 0), "y", BY_TIME, trials=1, algorithms=space)
    assert result.summary["winner"]["params"]["learning_rate"] == 0.25
    assert finished_trials(result.path)[0]["candidate"]["params"]["learning_rate"] == 0.25
    assert holds(result.summary, result.model, lines(10_000, 1))

"""A default sweep on rows in time order, used on the rows after them."""

import numpy as np
import pandas as pd
import pytest
from support import dataset, sweep

from sweepwright.export.onnx_check import checked_graph
from sweepwright.features.base import TrainingData
from sweepwright.features.drift import fit_trend
from sweepwright.features.preprocessing import feature_steps, fit_preprocessor

DAYS = np.arange(900)
DATES = pd.Timestamp("2022-01-01") + pd.to_timedelta(DAYS, "D")
SIZE, NOISE = np.random.default_rng(0).normal(size=(2, len(DAYS)))


def table(level):
    y = level + SIZE + 2 * (DATES.day_of_week > 4) + 0.3 * NOISE
    return pd.DataFrame({"day": DATES.strftime("%Y-%m-%d"), "size": SIZE, "y": y})


def training_of(frame, **sections):
    data = dataset(frame, "y", **sections)
    return TrainingData(data.schema, data.rows, data.y, time=data.time_column)


@pytest.mark.filterwarnings("ignore:.*outside the training range")
@pytest.mark.parametrize("validation", [{}, {"time": "day"}])
def test_the_model_follows_a_trend_into_later_rows(tmp_path, in_process, validation):
    frame = table(DAYS / 40)
    later, pipeline = frame[750:], {"validation": {"folds": 2} | validation}
    model = sweep(tmp_path, frame[:750], "y", pipeline, trials=2).model
    error = np.sqrt(np.mean((model.predict(later) - later.y) ** 2))
    assert error < 0.8 < later.y.mean() - frame.y[700:750].mean()
    far = pd.DataFrame({"day": ["2300-01-01", None, "1700-01-01"], "size": 0.0})
    predicted = model.predict(far)
    assert frame.y.min() - 2 < predicted.min() and predicted.max() < 2 * frame.y.max()
    rows = model.read(pd.concat([later[:5], far]))
    theirs = checked_graph(model, None)[1].run(["prediction"], model.schema.onnx_feed(rows))[0]
    np.testing.assert_allclose(theirs, model.outputs(rows), rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(
    ("level", "days", "rise"),
    [
        pytest.param(DAYS / 100, 900, 9, id="a line"),
        pytest.param(3 * np.sin(DAYS / 58.13) + DAYS / 100, 500, 5, id="a line and a season"),
        pytest.param(3 * np.sin(DAYS / 58.13), 220, 0, id="part of a season"),
        pytest.param(5.0 * (DAYS > 800), 900, 0, id="one step"),
    ],
)
def test_only_a_steady_trend_is_carried_on(level, days, rise):
    trend = fit_trend(training_of(table(level - 9)[:days]))
    assert (trend.rise if trend else 0) == pytest.approx(rise, abs=0.5)


def test_the_guess_is_said_and_can_be_undone():
    frame = table(0)
    data = dataset(frame, "y")
    [finding] = [finding for finding in data.findings if finding.kind == "later_rows"]
    assert "detect_time_order" in finding.fix
    assert (np.diff(data.groups) >= 0).all() and data.time_column == 0
    for other in (
        dataset(frame, "y", data={"detect_time_order": False}),
        dataset(frame, "y", algorithms=["linear"]),
        dataset(frame.sample(frac=1, random_state=0), "y"),
    ):
        assert other.time_column is None and other.groups is None


def test_a_cycle_is_used_once_it_has_come_round_and_dates_give_their_difference():
    def names(days):
        frame = table(0).assign(paid=DATES + pd.to_timedelta(DAYS % 9, "D"))[:days]
        training = training_of(frame)
        preprocessor, x = fit_preprocessor(feature_steps({"dates": "periods"}, True), training)
        return dict(zip(preprocessor.names(training.schema), x.T, strict=True))

    short, long = names(60), names(900)
    assert {name for name in short if name.startswith("day")} == {"day (period)", "day (weekday)"}
    assert {"day (month)", "day (yearly sine)"} < long.keys()
    np.testing.assert_array_equal(long["(day - paid)"], -(DAYS % 9))


def test_a_time_that_is_a_number_does_not_run_on():
    frame = table(DAYS / 40).assign(day=DAYS // 7)
    training = training_of(frame, validation={"time": "day"})
    steps = feature_steps({"dates": "periods", "engineered": "all"}, True)
    preprocessor, _ = fit_preprocessor(steps, training)
    x = preprocessor.transform(training.schema.encode({"day": [128, 5000], "size": [1, 1]}))
    np.testing.assert_array_equal(x[0], x[1])

import json

import numpy as np
import pandas as pd
import pytest
from forecasts import findings, forecast, model_for, panel, task_for
from support import predicted

from sweepwright.core.errors import InputError
from sweepwright.serving.contract import read_request, write_records

WEEKS = pd.date_range("2023-01-02", periods=88, freq="W-MON")


@pytest.fixture(scope="module")
def table():
    generator = np.random.default_rng(0)
    deals = (generator.random((60, 88)) < 0.2).astype(int)
    means = generator.lognormal(4, 1, (60, 1)) * (1 + 2 * deals)
    return panel(WEEKS, means * generator.lognormal(0, 0.15, means.shape)).assign(
        deal=deals.ravel()
    )


@pytest.fixture(scope="module")
def past(table):
    """s0 was discontinued, s1 lacks its last week, s2 is two weeks old, and s3 is still to come."""
    first = table.item.map({"s2": WEEKS[78], "s3": WEEKS[80]}).fillna(WEEKS[0])
    last = table.item.map({"s0": WEEKS[50], "s1": WEEKS[78]}).fillna(WEEKS[79])
    return table[table.t.between(first, last)]


@pytest.fixture(scope="module")
def model(past):
    return model_for(past, 8, "linear", known=["deal"], metric="mase")


def test_odd_series_are_named_and_the_others_answered(table, past, model):
    found = findings(task_for(past, 8))
    assert "'s0'" in found["ended_series"].message and "'s2'" in found["new_series"].message
    future, notes = table[table.t >= WEEKS[80]], []
    future.to_csv("new.csv", index=False)
    answers = predicted(model, notes=notes)
    assert set(future.item[answers.prediction.isna().to_numpy()]) == {"s0", "s3"}
    assert "'s0 (ends 2023-12-18)', 's3 (no history)'" in " ".join(notes)
    ahead = forecast(model, notes)
    assert set(ahead.item) == set(table.item) - {"s0", "s3"} and set(ahead.t) == set(WEEKS[80:])
    assert "ended earlier: 's0'" in " ".join(notes)
    assert np.isfinite(
        model.predict({"item": ["s0", "s1"], "t": WEEKS[[51, 79]].tolist(), "deal": [0, 0]})
    ).all()
    with pytest.raises(InputError, match="no history"):
        model.predict(future[future.item == "s3"])


def test_the_server_answers_null_for_a_new_series(model):
    rows = [{"item": name, "t": "2024-07-15", "deal": 0} for name in ("s5", "new")]
    records = write_records(model.answer(read_request(model, json.dumps({"rows": rows}))[0]))
    known, new = json.loads(b"[" + records + b"]")
    assert known["lower"] < known["upper"] and set(new.values()) == {None}


def test_bounds_hold_in_promotions_and_outside_them(table, model):
    future = table[(table.t >= WEEKS[80]) & ~table.item.isin(["s0", "s3"])]
    answers = model.predict_frame(future)
    covered = future.y.between(answers.lower, answers.upper).groupby(future.deal).mean()
    assert covered.between(0.83, 0.96).all()


def test_scaled_metrics_and_the_bias_follow_their_definitions(table, past, model, tmp_path):
    future = table[(table.t >= WEEKS[80]) & (table.item != "s0")]
    future.to_csv("new.csv", index=False)
    scores = model.evaluate(tmp_path / "new.csv", tell=[].append)
    future = future[future.item != "s3"]
    errors, naive = model.predict(future) - future.y, past.groupby("item").y.diff()

    def scaled(power):
        means = [
            (v.abs() ** power).groupby(rows.item).mean()
            for v, rows in ((errors, future), (naive, past))
        ]
        return ((means[0] / means[1]) ** (1 / power)).mean()

    assert (scores["metric"], scores["rows"]) == ("mase", len(future))
    assert (scores["mase"], scores["rmsse"]) == pytest.approx((scaled(1), scaled(2)))
    assert scores["wape"] == pytest.approx(errors.abs().sum() / future.y.sum())
    assert scores["bias"] == pytest.approx(errors.sum() / future.y.sum())


def test_a_plan_in_the_history_is_used_and_its_lack_is_said(table, past, model):
    notes, plan = [], table[table.t >= WEEKS[80]].assign(y=np.nan)
    usual = forecast(model, notes)
    assert "future of 'deal' is not given" in notes[-1]
    np.testing.assert_allclose(usual.prediction, model.predict(usual.assign(deal=0)))
    ahead = forecast(model.with_history(pd.concat([past, plan]), tell=notes.append), notes)
    assert "deal" not in notes[-1]
    np.testing.assert_allclose(ahead.prediction, model.predict(ahead.merge(plan)))


def test_a_newer_history_moves_the_horizon_and_brings_new_series(table, past, model):
    same = model.with_history(past.sample(frac=1, random_state=0), tell=[].append)
    pd.testing.assert_frame_equal(forecast(same), forecast(model))
    newer = table.assign(y=10 * table.y).replace({"item": {"s9": "Fresh"}})
    ahead = forecast(model.with_history(newer.rename(columns=str.upper), tell=[].append))
    assert ahead.t.min() == WEEKS[-1] + pd.Timedelta(weeks=1)
    usual = newer[newer.deal == 0].groupby("item").y.median()
    ratios = ahead.groupby("item").prediction.mean() / usual
    assert len(ratios) == 60 and ratios.between(0.85, 1.15).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[rows.t >= WEEKS[-3]], "Give the whole history"),
        (lambda rows: rows[rows.t.isin(WEEKS[::4])], "training's were weekly"),
        (lambda rows: rows.drop(columns="y"), "no column 'y'"),
    ],
)
def test_a_history_that_is_unlike_training_s_is_refused(table, model, change, message):
    with pytest.raises(InputError, match=message):
        model.with_history(change(table))

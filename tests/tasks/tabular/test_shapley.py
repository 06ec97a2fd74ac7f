"""Reasons are Shapley values of the whole model."""

import math
from itertools import product

import numpy as np
import pandas as pd
import pytest
from support import MARKUP, TARGETS, predicted, table_for

import sweepwright
from sweepwright import AutoRegressor
from sweepwright.core.errors import InputError
from sweepwright.tasks.tabular import shapley


def new_rows(task, count):
    return table_for(task, count, seed=3).rename(columns={"size": MARKUP})


def exact_shapley(predict, row, background):
    width = len(row)
    worth = {
        taken: predict(np.where(taken, row, background)).mean()
        for taken in product([False, True], repeat=width)
    }
    values = np.zeros(width)
    for taken, column in product(worth, range(width)):
        if not taken[column]:
            more = tuple(is_taken or index == column for index, is_taken in enumerate(taken))
            weight = 1 / (width * math.comb(width - 1, sum(taken)))
            values[column] += weight * (worth[more] - worth[taken])
    return values


@pytest.mark.parametrize("task", TARGETS)
def test_reasons_add_up_repeat_and_ignore_the_batch(runs, task):
    model, rows = runs(task).model, new_rows(task, 30)[:4]
    reasons = model.explain(rows)
    assert list(reasons) == [*model.feature_names_in_, "base"]
    expected = model.predict(rows)
    if task != "regression":
        probabilities = model.predict_proba(rows)
        expected = probabilities.max(axis=1) if task == "multiclass" else probabilities[:, 1]
    np.testing.assert_allclose(reasons.sum(axis=1), expected, atol=1e-5)
    alone = sweepwright.load(runs(task).path).explain(rows[2:3])
    pd.testing.assert_frame_equal(alone, reasons[2:3], check_exact=True)
    assert model.explain(rows[:0]).shape == (0, 7)
    assert sum(runs(task).summary["importances"].values()) == pytest.approx(1, abs=1e-3)


def test_reasons_are_near_the_exact_values_over_the_training_rows(in_process):
    x = np.random.default_rng(0).normal(size=(800, 4))
    x[:, 1] += x[:, 0]
    y = 3 * x[:, 0] + x[:, 1] * x[:, 2] + np.sin(x[:, 0] * x[:, 2] * x[:, 3])
    fit = AutoRegressor(trials=1, algorithms={"lightgbm": {"n_estimators": 60}}).fit(x, y)
    exact = np.array([exact_shapley(fit.predict, row, x) for row in x[:6]])
    assert np.abs(fit.explain(x[:6]).to_numpy()[:, :-1] - exact).sum() < 0.05 * np.abs(exact).sum()
    shared = (fit.model_.background.values[:, None] == x).sum(axis=2)
    assert shared.max() == 1  # no training row gives two cells


def test_an_unused_column_gets_zero_and_a_wide_table_finds_its_one(in_process):
    frame = pd.DataFrame(np.random.default_rng(0).random((200, 80))).add_prefix("x")
    frame = frame.rename(columns={"x70": "base"}).assign(id=range(200))
    stump = {"decision_tree": {"max_depth": 1}}
    fit = AutoRegressor(trials=1, algorithms=stump).fit(frame, 1.0 * (frame.base > 0.5))
    reasons = fit.explain(frame[:5])
    assert (reasons.drop(columns=["base", "base.1"]) == 0).all(axis=None)
    assert fit.feature_importances_.tolist() == [float(name == "base") for name in frame]


def test_a_wide_table_s_skipped_steps_change_no_reason(in_process, monkeypatch):
    x = np.random.default_rng(0).normal(size=(300, 150))
    trees = {"lightgbm": {"n_estimators": 5, "num_leaves": 4}}
    fit = AutoRegressor(trials=1, algorithms=trees).fit(x, x[:, 3] * (x[:, 90] > 0) + x[:, 140])
    quick = fit.explain(x[:3])
    monkeypatch.setattr(shapley, "STRIDE", 1)
    pd.testing.assert_frame_equal(quick, fit.explain(x[:3]))


def test_a_file_s_reasons_name_its_cells_with_the_largest_first(runs):
    model, rows = runs("binary").model, new_rows("binary", 30)[:3]
    rows.to_csv("new.csv", index=False)
    written, effects = predicted(model, reasons=2), model.explain(rows).drop(columns="base")
    assert " ".join(written) == (
        "prediction reason_1 value_1 effect_1 reason_2 value_2 effect_2 probability"
    )
    assert written.reason_1.tolist() == effects.abs().idxmax(axis=1).tolist()
    assert written.value_1.tolist() == [str(rows[n][i]) for i, n in enumerate(written.reason_1)]
    np.testing.assert_allclose(written.probability, model.predict_proba(rows)[:, 1], atol=1e-6)


def test_a_model_without_a_background_names_the_way_to_one(runs):
    model = sweepwright.load(runs("binary").path)
    model.background = None
    with pytest.raises(InputError, match="sweepwright resume"):
        model.explain(new_rows("binary", 30))

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import TARGETS, sweep, table_for

from sweepwright.core.arrays import softmax
from sweepwright.core.trial import Candidate, Trial
from sweepwright.ensemble.choice import EnsembleChoice, choose_ensemble
from sweepwright.ensemble.library import ModelLibrary, TrialResult
from sweepwright.export.onnx_check import checked_graph
from sweepwright.metrics.builtin import METRICS
from sweepwright.metrics.scorer import Scorer
from sweepwright.models.stacker import Stacker
from sweepwright.tuning.objective import JobResult

ROWS = 5000


def winners(scorer, predictions, costs=None):
    """The winner without a stacker, and with one."""
    library = ModelLibrary(scorer.metric, scorer, len(predictions))
    for number, each in enumerate(predictions):
        trial = Trial(number, Candidate("linear"), "complete", scorer.score(each), 1.0)
        library.add(TrialResult(trial, each, [JobResult(cost=costs[number] if costs else 1.0)]))
    return choose_ensemble(library, scorer), choose_ensemble(library, scorer, stacks=True)


def sharing_an_error(metric, seed=0):
    """Two trials with the same error, which the second has twice over."""
    generator = np.random.default_rng(seed)
    signal, shared = generator.normal(size=(2, ROWS, 3 if metric == "log_loss" else 1))
    scores = [2 * signal + times * shared for times in (1, 2)]
    if metric == "log_loss":
        truth = (2 * signal + generator.gumbel(size=signal.shape)).argmax(axis=1)
        return Scorer(METRICS[metric], truth), [softmax(each) for each in scores]
    truth = 20 + 2 * signal[:, 0] + generator.normal(0, 0.3, ROWS)
    return Scorer(METRICS[metric], truth), [20 + each for each in scores]


@pytest.mark.parametrize("metric", ["log_loss", "rmse", "mae", "mape"])
def test_a_weak_trial_cancels_the_error_that_it_shares(metric):
    scorer, predictions = sharing_an_error(metric)
    plain, with_stacker = winners(scorer, predictions)
    assert len(plain.members) == 1
    assert [weight for _, weight in with_stacker.members] == [1, 0]
    assert with_stacker.stacker.weights[1] < 0
    assert scorer.score(with_stacker.cross_fitted) < 0.93 * scorer.score(plain.cross_fitted)


def test_a_trial_that_costs_much_to_predict_with_must_gain_more():
    scorer, predictions = sharing_an_error("rmse")
    assert len(winners(scorer, predictions, costs=[1, 1000])[1].members) == 1


def test_members_of_little_influence_keep_few_fold_models_but_always_the_first():
    trial = Trial(0, Candidate("linear"), "complete", 0, 0)
    members = [(TrialResult(trial, None, list(range(8))), weight) for weight in (0.8, 0.2, 0, 0)]
    stacker = Stacker(np.array([0, 0, -0.1, 0.01, 1]), np.zeros(5), False)
    small, large = (
        EnsembleChoice(members, np.zeros((rows, 1)), None, None, stacker) for rows in (500, 5000)
    )
    assert large.kept_folds() == [list(range(8)), [0, 1, 2], [0, 3], [0]]
    assert small.kept_folds() == [list(range(8))] * 4


def test_row_weights_decide_whose_errors_are_cancelled():
    scorer, (strong, weak) = sharing_an_error("rmse")
    light = np.arange(ROWS) % 2 == 0
    weak = np.where(light[:, None], scorer.truth[:, None], weak)
    weighted = Scorer(scorer.metric, scorer.truth, np.where(light, 0.001, 1.999))
    assert weighted.score(winners(weighted, [strong, weak])[1].cross_fitted) < 0.5


@given(st.integers(0, 10**6), st.floats(-9, 9), st.floats(-1e6, 1e6))
def test_the_target_s_unit_and_origin_do_not_matter(seed, power, origin):
    scorer, predictions = sharing_an_error("rmse", seed)
    unit = 10**power
    moved = Scorer(scorer.metric, (scorer.truth + origin) * unit)
    found = winners(moved, [(each + origin) * unit for each in predictions])[1].predictions
    expected = winners(scorer, predictions)[1].predictions
    np.testing.assert_allclose(found / unit - origin, expected, atol=1e-4)


def test_many_trials_of_noise_do_not_flatter_the_cross_fitted_predictions():
    generator = np.random.default_rng(0)
    scorer = Scorer(METRICS["rmse"], generator.normal(size=300))
    winner = winners(scorer, list(generator.normal(size=(30, 300, 1))))[1]
    assert scorer.score(winner.cross_fitted) > scorer.truth.std()


def test_a_perfect_trial_stays_perfect():
    truth = np.arange(500.0)
    scorer = Scorer(METRICS["rmse"], truth)
    winner = winners(scorer, [truth[:, None], truth[::-1, None]])[1]
    assert scorer.score(winner.predictions) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("task", ["multiclass", "regression"])
def test_a_stacked_winner_is_stored_and_converts(task, tmp_path, in_process):
    table, new = (table_for(task, rows, seed) for seed, rows in enumerate((600, 300)))
    new.to_csv("new.csv", index=False)
    result = sweep(tmp_path, table, TARGETS[task], {"data": {"test": "new.csv"}}, trials=5)
    assert result.summary["corrected"]
    assert sum(member["weight"] for member in result.summary["members"]) == pytest.approx(1, 1e-3)
    model = result.model
    truth = new[TARGETS[task]]
    truth = truth if task == "regression" else pd.Categorical(truth, model.classes_).codes
    score = Scorer(METRICS[result.summary["metric"]], np.asarray(truth)).score(
        model.outputs(model.read(new))
    )
    assert score == pytest.approx(result.summary["test"]["score"])
    assert score < 0.7 * result.summary["baseline"]
    assert checked_graph(model, None)[2] < 1e-4

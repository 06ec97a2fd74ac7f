"""The Gaussian process sampler, in a study of Optuna's own."""

import numpy as np
import optuna
import pytest
from hypothesis import given
from hypothesis import strategies as st
from optuna.samplers import TPESampler
from scipy.optimize import approx_fprime

from sweepwright.tuning.gp.process import GaussianProcess, log_expected_improvement
from sweepwright.tuning.gp.sampler import GaussianProcessSampler

optuna.logging.set_verbosity(optuna.logging.ERROR)


def bowl(trial):
    rate = trial.suggest_float("rate", 1e-6, 1, log=True)
    width = trial.suggest_int("width", 1, 200, log=True)
    kind = trial.suggest_categorical("kind", ["a", "b", "c"])
    return (np.log10(rate) + 3) ** 2 + np.log(width / 30) ** 2 + (kind != "b")


def best(sampler, objective, trials):
    study = optuna.create_study(sampler=sampler)
    study.optimize(objective, trials, catch=ValueError)
    return study.best_value


def test_the_likelihood_s_slope_matches_finite_differences():
    generator = np.random.default_rng(0)
    inputs, y, axes = generator.random((20, 4)), generator.normal(size=20), np.array([0, 1, 1, 2])

    def likelihood(settings):
        return GaussianProcess(inputs, y, axes, settings).negative_log_likelihood()

    settings = np.array([-1, 0, 0.5, 0.2, -2])
    numerical = approx_fprime(settings, lambda settings: likelihood(settings)[0], 1e-6)
    np.testing.assert_allclose(likelihood(settings)[1], numerical, rtol=1e-3)


@given(st.floats(-1e6, 1e6), st.floats(1e-6, 1))
def test_a_better_mean_is_a_larger_expected_improvement(mean, step):
    low, high = log_expected_improvement(np.array([mean + step, mean]), np.ones(2), 0.0)
    assert np.isfinite(low) and low <= high + 1e-6 * abs(high)


def test_it_gets_closer_in_half_the_trials_of_tpe():
    ours = [best(GaussianProcessSampler(seed), bowl, 30) for seed in range(3)]
    assert np.median(ours) < np.median([best(TPESampler(seed=seed), bowl, 60) for seed in range(3)])


@pytest.mark.parametrize("trouble", [1e30, np.inf, np.nan])
def test_trials_that_diverge_or_fail_do_not_hide_the_optimum(trouble):
    def objective(trial):
        loss = bowl(trial)
        return trouble if trial.params["rate"] > 0.01 else loss

    assert best(GaussianProcessSampler(0), objective, 35) < 0.1


def test_running_trials_are_kept_apart_and_no_point_comes_twice():
    study = optuna.create_study(sampler=GaussianProcessSampler(0))
    study.optimize(lambda t: t.suggest_int("a", 0, 9) + t.suggest_int("b", 0, 9), 20)
    for _ in range(8):
        study.ask(study.trials[0].distributions)
    points = [tuple(trial.params.values()) for trial in study.trials]
    assert len(set(points)) == len(points)


def test_a_space_with_more_ranges_than_trials_is_searched_too():
    def objective(trial):
        return sum(trial.suggest_float(f"x{index}", -1, 1) ** 2 for index in range(30))

    study = optuna.create_study(sampler=GaussianProcessSampler(0))
    study.optimize(objective, 35)
    values = [trial.value for trial in study.trials]
    assert np.mean(values[20:30]) < np.mean(values[:10])
    assert np.mean(values[30:]) < np.mean(values[:10])

"""The default mode, in which time alone ends a sweep, on a simulated clock."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from simulation import simulate
from support import dataset

from sweepwright.config.loading import load_pipeline
from sweepwright.config.tuned.search import PORTFOLIO
from sweepwright.tasks.shared.task import ALL_ROWS
from sweepwright.tasks.tabular.folding import plan_folds

QUICK = {"algorithms": ["linear", "decision_tree"]}


def table(rows=300):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(size=(rows, 3)).round(3), columns=["a", "b", "day"])
    return frame.assign(y=frame.a + frame.b + generator.normal(size=rows))


@pytest.mark.parametrize(("rows", "seconds", "folds"), [(300, 60, 8), (3000, 1, 6), (3000, 0.1, 4)])
def test_a_heavier_table_gets_fewer_folds(rows, seconds, folds):
    pipeline = load_pipeline({"search": {"time": seconds}})
    assert plan_folds(dataset(table(rows), "y"), pipeline, workers=2)["used"] == folds


def test_the_default_sweep_starts_with_a_linear_model_and_fills_its_budget():
    run = simulate(table(), "y", {"validation": {"folds": 2}}, 10, 2.0)
    assert run.jobs[0].candidate.algorithm == "linear"
    assert {job.candidate.algorithm for job in run.jobs} >= {"lightgbm", "neural_net"}
    assert all(job.paced and job.seconds <= 0.4 * 2 * 10 for job in run.jobs)
    assert 9 < run.elapsed <= 10
    assert run.summary["late"] is None


@pytest.mark.parametrize("seconds", [0.5, 3, 6])
@pytest.mark.parametrize("step", ["choose", "judge"])
def test_the_reserve_follows_what_making_the_model_takes_on_this_machine(step, seconds):
    run = simulate(table(), "y", QUICK, 60, 1.0, slow_steps={step: seconds})
    assert 58 - seconds < run.elapsed <= 60


def test_a_time_split_keeps_time_back_for_the_fits_on_all_rows():
    def seconds_for(job):
        return 3 if job.step == ALL_ROWS else 2

    run = simulate(table(), "y", QUICK | {"validation": {"time": "day"}}, 60, seconds_for)
    assert run.summary["not_refitted"] == []
    assert 50 < run.elapsed <= 60


def test_a_large_table_starts_on_a_sample_and_the_leader_moves_to_more_rows():
    def seconds_for(job):
        return 1e-5 * (job.candidate.rows or 40_000)

    run = simulate(table(50_000), "y", QUICK, 1.2, seconds_for)
    assert run.task.folds == 1
    assert run.jobs[0].candidate.rows == 4000
    grown = [job.candidate for job in run.jobs if job.candidate.rows != 4000]
    assert grown and {candidate.algorithm for candidate in grown} >= {"linear"}
    assert run.elapsed <= 1.2


def test_listed_hyperparameters_are_never_paced():
    space = {"algorithms": {"linear": {"alpha": {"low": 0.1, "high": 9}}}}
    run = simulate(table(), "y", space, 10, 0.5)
    assert len(run.jobs) > 20 and not any(job.paced for job in run.jobs)


def test_a_small_space_ends_the_search_early():
    run = simulate(table(), "y", {"algorithms": {"linear": {"alpha": [1, 2, 3]}}}, 60, 0.1)
    assert sum(run.summary["trials"].values()) == 3
    assert run.elapsed < 2


@pytest.mark.parametrize(("noise", "trials"), [(9, range(3, 12)), (0, range(21, 60))])
def test_a_default_sweep_that_gains_nothing_more_ends_by_itself(monkeypatch, noise, trials):
    """The sooner, the more of a small table is noise."""
    soon = replace(PORTFOLIO, settle_trials=20, settle_starts=0.1)
    monkeypatch.setattr("sweepwright.tasks.shared.portfolio.PORTFOLIO", soon)
    frame = table(60)
    frame["y"] = frame.a + noise * frame.pop("b")
    run = simulate(frame, "y", {"validation": {"folds": 2}}, 3600, 20.0)
    assert sum(run.summary["trials"].values()) in trials

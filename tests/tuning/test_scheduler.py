"""The tuner alone, with no table, on a simulated clock."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from optuna.pruners import HyperbandPruner, MedianPruner, ThresholdPruner
from optuna.samplers import QMCSampler, RandomSampler, TPESampler
from simulation import SimulatedClock, SimulatedExecutor

from sweepwright.config.pipeline import Search
from sweepwright.config.tuned.search import PACING
from sweepwright.core.trial import Candidate
from sweepwright.tuning import pruner as pruners
from sweepwright.tuning.budget import Budget
from sweepwright.tuning.callback import Callback
from sweepwright.tuning.dispatcher import Dispatcher
from sweepwright.tuning.objective import JobResult, Scoring
from sweepwright.tuning.optuna_study import OptunaPruner, OptunaSampler
from sweepwright.tuning.parameters import Parameters
from sweepwright.tuning.sampler import GridSampler, Proposal, Sampler
from sweepwright.tuning.scheduler import Scheduler
from sweepwright.tuning.space import Range
from sweepwright.tuning.study import Study

SPACE = Parameters({"x": Range(-5, 5)})


class Bowl:
    """Each step comes a little nearer to the square of x."""

    def run(self, job, timer):
        return JobResult(job.candidate.params["x"] ** 2 + 1 / (job.step + 1))


class Paced(Sampler):
    def __init__(self, seconds):
        self.seconds, self.allowances = seconds, []

    def propose(self, number, allowance):
        self.allowances.append(allowance)
        return Proposal(Candidate("bowl", {"x": number}), self.seconds, True, True)


class Trials(Callback, list):
    def trial_finished(self, trial, results):
        self.append(trial)


def scoring(steps=4):
    return Scoring("loss", False, steps)


def optimize(sampler, seconds_for, pruner=None, steps=4, reserve=0.0, earlier=(), **limits):
    budget = Budget(clock=(clock := SimulatedClock()))
    budget.limit_to(Search(**limits))
    budget.reserve("saving", lambda: reserve)
    executor = SimulatedExecutor(clock, seconds_for)
    executor.load(Bowl())
    study = Study(scoring(steps), sampler, pruner, [trials := Trials()])
    study.restore(earlier)
    Scheduler(study, Dispatcher(executor, budget)).run()
    return trials, executor


@given(st.floats(2, 200), st.floats(0, 0.5), st.integers(1, 8), st.integers(0, 99))
def test_the_search_leaves_the_reserve_and_keeps_the_slots_busy(seconds, share, steps, seed):
    generator = np.random.default_rng(seed)
    trials, executor = optimize(
        Paced(seconds / 4),
        lambda job: seconds * generator.lognormal(-4, 1),
        steps=steps,
        reserve=share * seconds,
        time=seconds,
    )
    searched = (1 - share) * seconds - PACING.margin_seconds
    assert trials and executor.clock.time <= searched + 1e-9
    assert executor.busy_seconds > 0.7 * executor.slots * searched


def test_a_trial_s_steps_share_its_seconds_and_the_last_trial_gets_what_is_left():
    trials, executor = optimize(Paced(8), lambda job: math.inf, time=13)
    assert [trial.seconds for trial in trials[:3]] == pytest.approx([8] * 3, rel=0.2)
    assert trials[-1].seconds < 4
    assert not executor.aborted


def test_all_slots_work_on_the_first_trial():
    trials, executor = optimize(Paced(99), lambda job: 1, time=10)
    assert [job.trial for job in executor.jobs[:6]] == [0, 0, 0, 0, 1, 2]
    assert trials[0].sweep_seconds == pytest.approx(2)


def test_a_sampler_is_told_the_time_that_is_left_after_the_reserve():
    optimize(sampler := Paced(99), lambda job: 1, reserve=5, time=20)
    for allowance in sampler.allowances:
        assert allowance.total == 40
        assert allowance.elapsed + allowance.left == pytest.approx(15 - PACING.margin_seconds)


@pytest.mark.parametrize(
    ("limits", "killed_at"), [({"time": 100}, 50), ({"fit_time": 7}, 7), ({}, 600)]
)
def test_a_job_that_hangs_is_killed_and_costs_one_trial(limits, killed_at):
    grid = GridSampler(Candidate("bowl", {"x": x}) for x in (1, 2))
    trials, _ = optimize(grid, lambda job: 1 if job.trial else math.inf, method="grid", **limits)
    assert [trial.state for trial in trials] == ["complete", "failed"]
    assert trials[1].sweep_seconds == pytest.approx(killed_at, rel=0.05)


def test_with_a_trial_count_the_order_of_finishing_does_not_matter():
    def run(seed):
        generator = np.random.default_rng(seed)
        sampler = OptunaSampler("bowl", SPACE, scoring(), RandomSampler(0))
        pruner = pruners.MedianPruner(scoring())
        trials, _ = optimize(sampler, lambda job: generator.random(), pruner, trials=30)
        return sorted((trial.number, trial.state, trial.score) for trial in trials)

    assert run(0) == run(1)
    assert {state for _, state, _ in run(0)} == {"complete", "pruned"}


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
@pytest.mark.parametrize("kind", [TPESampler, QMCSampler])
@pytest.mark.parametrize(
    "pruner", [MedianPruner(), HyperbandPruner(1, 9), ThresholdPruner(upper=4)], ids=range(3)
)
def test_optuna_s_samplers_and_pruners_are_taken_as_they_are(kind, pruner):
    sampler = OptunaSampler("bowl", SPACE, scoring(9), kind(seed=0), pruner)
    trials, executor = optimize(sampler, lambda job: 1, OptunaPruner(sampler), 9, trials=40)
    best = min(trials, key=lambda trial: trial.rank(False))
    assert abs(best.candidate.params["x"]) < 0.5
    assert len(trials) == 40 and len(executor.jobs) < 0.8 * 9 * 40


def test_optuna_learns_from_the_trials_before_a_resume():
    def sampler():
        return OptunaSampler("bowl", SPACE, scoring(), TPESampler(seed=0))

    earlier, _ = optimize(sampler(), lambda job: 1, trials=30)
    later, _ = optimize(sampler(), lambda job: 1, earlier=earlier, trials=36)
    assert sorted(trial.number for trial in later) == list(range(30, 36))
    assert np.median([abs(trial.candidate.params["x"]) for trial in later]) < 1


@pytest.mark.parametrize(("cores", "threads"), [(2, [1, 1, 2]), (8, [4, 4, 8])])
def test_jobs_share_the_cores_that_no_other_job_will_need(monkeypatch, cores, threads):
    monkeypatch.setattr(SimulatedExecutor, "cores", cores)
    points = [Candidate("bowl", {"x": x}) for x in range(3)]
    _, executor = optimize(GridSampler(points), lambda job: 1, steps=1, trials=3)
    assert [job.cores for job in executor.jobs] == threads

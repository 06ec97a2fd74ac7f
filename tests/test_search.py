import numpy as np
import pandas as pd
import pytest
from support import HOUSES, sweep, table_for, without_seconds

from sweepwright import AutoRegressor
from sweepwright.core.errors import InputError
from sweepwright.core.space import Range
from sweepwright.search.sampler import Sampler


def fitted(**options):
    houses = pd.read_csv(HOUSES)
    return AutoRegressor(**options).fit(houses.drop(columns="price"), houses.price)


def own(**space):
    return {"mine": {"class": "own_models.Shrunk"} | space}


def test_a_grid_runs_each_point_once_on_more_workers_than_it_needs():
    model = fitted(
        search="grid", algorithms={"linear": {"alpha": [1, 10, 100]}}, n_jobs=3, ensemble=False
    )
    assert sorted((row["params"]["alpha"], row["state"]) for row in model.leaderboard_) == [
        (a, "complete") for a in (1, 10, 100)
    ]


@pytest.mark.parametrize("search", ["bayes", "random"])
def test_a_sweep_repeats_exactly_whatever_finishes_first(search):
    space = own(shrink={"low": 0.1, "high": 1e4, "log": True}, nap=[0, 0.03]) | {
        "decision_tree": None
    }
    first, second, other = (
        fitted(search=search, algorithms=space, trials=24, n_jobs=2, random_state=seed)
        for seed in (1, 1, 2)
    )
    assert (
        without_seconds(first.leaderboard_)
        == without_seconds(second.leaderboard_)
        != without_seconds(other.leaderboard_)
    )
    assert first.summary_["estimate"] == second.summary_["estimate"]
    assert sum(first.summary_["trials"].values()) == 24
    assert first.summary_["trials"]["pruned"] > 0


def test_bayesian_search_closes_in_on_an_optimum():
    def best(learns, seed):
        sampler, losses = Sampler({"x": Range(-5, 5), "y": Range(-5, 5)}, learns), []
        for trial in range(40):
            point = sampler.ask(1000 * seed + trial)
            losses.append((point["x"] - 1) ** 2 + point["y"] ** 2)
            sampler.tell(point, losses[-1])
        return min(losses)

    assert (
        np.mean([best(True, seed) for seed in range(4)])
        < np.mean([best(False, seed) for seed in range(4)]) / 2
    )


@pytest.mark.parametrize(
    ("limit", "reasons"),
    [
        ({"fit_time": 8}, {"raise": "no luck", "crash": "exit code 3", "hang": "was killed"}),
        ({"memory": "2GB"}, {"hoard": "out of memory"}),
    ],
)
def test_a_fit_that_raises_crashes_hangs_or_hoards_costs_one_trial(limit, reasons):
    model = fitted(
        search="grid",
        algorithms=own(trouble=[*reasons, None]),
        n_jobs=1,
        pipeline={"search": limit, "validation": {"folds": 2}},
    )
    given = {row["params"]["trouble"]: row["reason"] for row in model.leaderboard_}
    assert model.summary_["trials"] == {"complete": 1, "pruned": 0, "failed": len(reasons)}
    for trouble, reason in reasons.items():
        assert reason in given[trouble]


def test_when_every_trial_fails_the_reasons_are_grouped():
    with pytest.raises(InputError, match="3 × mine: RuntimeError: no luck"):
        fitted(algorithms=own(trouble="raise"), trials=3, n_jobs=1)


def test_a_fit_that_will_not_stop_ends_with_the_budget_and_a_message():
    with pytest.raises(InputError, match=r"too short for any model.*at least \d+ s"):
        fitted(algorithms=own(trouble="hang"), time_budget=2, n_jobs=1)


def test_listed_steps_are_searched_and_bind_the_default_sweep(tmp_path):
    result = sweep(
        tmp_path,
        table_for("regression"),
        "amount",
        {"steps": {"encoding": "label", "scaling": ["min_max", "mean"]}},
        trials=5,
    )
    used = [row["params"] for row in result.leaderboard if row["trial"] is not None]
    assert {params["encoding"] for params in used} == {"label"}
    assert {params["scaling"] for params in used} <= {"min_max", "mean"}


def test_hanging_fits_in_every_slot_still_leave_a_model_by_the_deadline():
    model = fitted(search="grid", algorithms=own(trouble=["hang", None]), time_budget=30, n_jobs=1)
    assert model.summary_["trials"] == {"complete": 1, "pruned": 0, "failed": 1}

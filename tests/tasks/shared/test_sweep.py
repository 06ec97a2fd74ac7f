import numpy as np
import pandas as pd
import pytest
from support import HOUSES, sweep, table_for, without_seconds

from sweepwright import AutoClassifier, AutoRegressor
from sweepwright.core.errors import InputError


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
        fitted(search=search, algorithms=space, trials=trials, n_jobs=2, random_state=seed)
        for trials, seed in [(18, 1), (18, 1), (3, 2)]
    )
    assert without_seconds(first.leaderboard_) == without_seconds(second.leaderboard_)
    assert not {row["score"] for row in first.leaderboard_} & {other.leaderboard_[0]["score"]}
    assert first.summary_["estimate"] == second.summary_["estimate"]
    assert sum(first.summary_["trials"].values()) == 18
    assert first.summary_["trials"]["pruned"] > 0


def test_when_every_trial_fails_the_reasons_are_grouped():
    with pytest.raises(InputError, match="3 × mine: RuntimeError: no luck"):
        fitted(algorithms=own(trouble="raise"), trials=3, n_jobs=1)


def test_listed_steps_are_searched_and_bind_the_default_sweep(tmp_path, in_process):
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


def test_a_booster_waits_to_be_named_where_it_would_grow_trees_for_very_many_classes(in_process):
    x = pd.DataFrame({"x": np.arange(700) + np.random.default_rng(0).random(700)})
    y = [f"class {row // 10}" for row in range(700)]
    named = {"lightgbm": {"n_estimators": 2}}
    for algorithms, trials in [(None, 2), (named, 1)]:
        model = AutoClassifier(algorithms=algorithms, trials=trials).fit(x, y)
        assert ("lightgbm" in {row["algorithm"] for row in model.leaderboard_}) == bool(algorithms)

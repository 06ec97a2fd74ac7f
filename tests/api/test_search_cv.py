"""`SweepSearchCV`, beside scikit-learn's own searches."""

from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from support import table_for

from sweepwright import SweepSearchCV

X, Y = make_classification(120, 6, random_state=0)
TREE = DecisionTreeClassifier(random_state=0)


def test_a_pipeline_gets_the_frame_and_a_scorer_that_cannot_be_imported():
    table = table_for("binary")
    columns = make_column_transformer((OneHotEncoder(), ["colour"]), (StandardScaler(), ["count"]))
    pipeline = Pipeline([("columns", columns), ("model", LogisticRegression())])
    space = {"model__C": {"low": 1e-3, "high": 10, "log": True, "start": 1.0}}

    def hits(model, frame, y):
        return np.mean(model.predict(frame) == y)

    search = SweepSearchCV(pipeline, space, cv=3, scoring=hits, trials=7, n_jobs=2)
    search.fit(table, table["bought"])
    assert search.cv_results_["params"][0] == {"model__C": 1.0}
    assert len(pd.DataFrame(search.cv_results_)) == 7
    by_hand = cross_val_score(clone(search.best_estimator_), table, table["bought"], cv=3)
    assert search.best_score_ == pytest.approx(by_hand.mean())
    assert set(search.predict(table)) <= set(search.classes_)
    assert not list(Path().iterdir())


def test_a_grid_gives_the_results_of_scikit_learn_s(in_process):
    pipeline = Pipeline([("model", TREE)])
    grid = [
        {"model__max_depth": (1, None), "model__min_samples_leaf": range(1, 3)},
        {"model": [LogisticRegression()], "model__C": np.array([0.01, 1])},
    ]
    options = {
        "cv": GroupKFold(3),
        "scoring": ["f1", "roc_auc"],
        "refit": "roc_auc",
        "return_train_score": True,
    }
    given = {"groups": np.arange(120) % 9, "model__sample_weight": 1 + np.arange(120) % 3}
    ours = SweepSearchCV(pipeline, grid, search="grid", **options).fit(X, Y, **given)
    theirs = GridSearchCV(pipeline, grid, **options).fit(X, Y, **given)
    assert ours.cv_results_.keys() == theirs.cv_results_.keys()
    for key in (key for key in ours.cv_results_ if "_test_" in key or "_train_" in key):
        np.testing.assert_allclose(ours.cv_results_[key], theirs.cv_results_[key])
    assert (ours.best_index_, ours.score(X, Y)) == (theirs.best_index_, theirs.score(X, Y))


@pytest.mark.parametrize("sampler", [None, optuna.samplers.TPESampler(seed=0)])
def test_distributions_are_searched_and_a_fit_repeats(in_process, sampler):
    space = {
        "max_depth": stats.randint(1, 5),
        "ccp_alpha": stats.loguniform(1e-4, 0.1),
        "min_samples_leaf": stats.poisson(4, loc=1),
    }
    search = SweepSearchCV(TREE, space, cv=2, trials=8, sampler=sampler)
    points = search.fit(X, Y).cv_results_["params"]
    assert points == clone(search).fit(X, Y).cv_results_["params"]
    assert {point["max_depth"] for point in points} <= {1, 2, 3, 4}


def test_a_failed_fit_ranks_last_or_is_raised(in_process):
    search = SweepSearchCV(TREE, {"max_depth": [-1, 2]}, search="grid")
    with pytest.warns(FitFailedWarning, match="max_depth"):
        search.fit(X, Y)
    assert search.cv_results_["rank_test_score"].tolist() == [2, 1]
    with pytest.raises(ValueError, match="max_depth"):
        search.set_params(error_score="raise").fit(X, Y)


def test_an_estimator_needs_no_target(in_process):
    search = SweepSearchCV(KMeans(random_state=0), {"n_clusters": [2, 5]}, trials=9).fit(X)
    assert search.best_params_ == {"n_clusters": 5}
    assert search.transform(X).shape == (120, 5)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"parameters": {"max_dept": [1]}}, "Did you mean 'max_depth'"),
        ({"scoring": ["f1", "accuracy"]}, "set refit"),
        ({"parameters": {"max_depth": stats.randint(1, 5)}, "search": "grid"}, "List its values"),
        ({"trials": 0}, "trials"),
    ],
)
def test_bad_input_is_named(options, words):
    with pytest.raises(ValueError, match=words):
        SweepSearchCV(TREE, {"max_depth": [1]}).set_params(**options).fit(X, Y)

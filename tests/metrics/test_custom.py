"""A user's own metric scores what it would in scikit-learn."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.metrics import f1_score, get_scorer, make_scorer
from support import command_json, sweep

from sweepwright import AutoClassifier, AutoRegressor

pytestmark = pytest.mark.usefixtures("in_process")
QUICK = {"trials": 1, "algorithms": ["linear"], "n_jobs": 1}


def table(labels, rows, seed):
    """The last of two classes is the commoner."""
    generator = np.random.default_rng(seed)
    x = generator.normal(size=rows)
    edges = [-1.2] if len(labels) == 2 else np.linspace(-1, 1, len(labels) - 1)
    y = np.array(labels)[np.digitize(x + generator.normal(0, 0.6, rows), edges)]
    return pd.DataFrame({"x": x, "y": y})


def scored(kind, labels, metric, **data):
    """The model, and a test table that it has scored."""
    train, test = table(labels, 200, 0), table(labels, 300, 1)
    test.to_csv("test.csv", index=False)
    pipeline = {"data": {"target": "y", "test": "test.csv"} | data}
    return kind(metric=metric, pipeline=pipeline, **QUICK).fit(train[["x"]], train.y), test


@pytest.mark.parametrize(
    ("labels", "metric", "same_as", "data"),
    [
        ([0, 1], f1_score, "f1", {}),
        ([2, 1], f1_score, "f1", {}),
        ([False, True], metrics.average_precision_score, "average_precision", {}),
        ([0, 1], f1_score, make_scorer(f1_score, pos_label=0), {"positive": 0}),
        (["a", "b"], f1_score, make_scorer(f1_score, pos_label="a"), {}),
        (["a", "b"], partial(f1_score, pos_label="b"), make_scorer(f1_score, pos_label="b"), {}),
        (["a", "b"], make_scorer(metrics.fbeta_score, beta=2, pos_label="b"), None, {}),
        (["a", "b"], get_scorer("roc_auc"), None, {}),
        ([0, 1], "neg_brier_score", None, {}),
        (list("abcdefg"), metrics.accuracy_score, "accuracy", {}),
        (list("abc"), "neg_log_loss", None, {}),
    ],
)
def test_a_classifier_s_score_is_scikit_learn_s(labels, metric, same_as, data):
    model, test = scored(AutoClassifier, labels, metric, **data)
    expected = get_scorer(same_as or metric)(model, test[["x"]], test.y)
    assert model.summary_["test"]["score"] == pytest.approx(expected)
    assert model.summary_["higher_is_better"]


@pytest.mark.parametrize(
    "metric",
    [
        "neg_mean_absolute_error",
        make_scorer(metrics.mean_absolute_error, greater_is_better=False),
    ],
)
def test_a_regressor_s_score_is_scikit_learn_s(metric):
    model, test = scored(AutoRegressor, [1.5, 2.5, 4.0], metric)
    summary = model.summary_
    assert summary["test"]["score"] == pytest.approx(get_scorer(metric)(model, test[["x"]], test.y))
    assert (summary["metric"], summary["higher_is_better"]) == ("neg_mean_absolute_error", True)


def test_a_run_names_the_class_that_it_scores_and_evaluate_agrees(tmp_path):
    frame = table([0, 1], 200, 0)
    result = sweep(tmp_path, frame, "y", metric="recall", trials=1)
    assert result.summary["positive"] == "1"
    found = command_json("evaluate", result.path, "table.csv")
    expected = metrics.recall_score(frame.y, result.model.predict(frame))
    assert (found["metric"], found["score"]) == ("recall", pytest.approx(expected))

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from own_models import precision_at_ten
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_diabetes, load_iris
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import estimator_checks_generator
from support import sweep

from sweepwright import AutoClassifier, AutoRegressor
from sweepwright.core.errors import InputError

QUICK = {"trials": 1, "algorithms": ["linear"], "n_jobs": 1}
NOT_EQUIVALENT = "repeating a row changes the folds, so it is not the same as weighting it"
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": NOT_EQUIVALENT,
    "check_sample_weight_equivalence_on_sparse_data": NOT_EQUIVALENT,
    "check_supervised_y_no_nan": "rows with no target are left out",
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [AutoClassifier, AutoRegressor])
def test_scikit_learn_s_own_checks_pass(kind, in_process):
    failures = {}
    for estimator, check in estimator_checks_generator(kind(**QUICK)):
        try:
            check(clone(estimator))
        except Exception as error:
            failures[check.func.__name__] = repr(error)[:300]
    assert {
        name: error
        for name, error in failures.items()
        if name not in EXPECTED_FAILURES and "SkipTest" not in error
    } == {}


def test_cross_validation_pickling_and_no_files(tmp_path):
    x, y = load_diabetes(return_X_y=True)
    assert cross_val_score(AutoRegressor(**QUICK), x, y, cv=2).mean() > 0.4
    model = AutoRegressor(trials=4).fit(x, y)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(x), model.predict(x))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "labels",
    [
        ["b", "a", "A"],
        [10, -1, 3],
        [0.5, 1.5, 2.5],
        [True, False, False],
        pd.Categorical(["x", "NA", "z"]),
        pd.array([3, 1, 2], dtype="Int64"),
        pd.to_datetime(["2020", "2021", "2022"]),
    ],
    ids=range(7),
)
def test_labels_of_any_type_come_back_as_they_were(labels, in_process):
    x, codes = load_iris(return_X_y=True)
    y = pd.Series(labels).iloc[codes]
    model = AutoClassifier(**QUICK).fit(x, y)
    assert list(model.classes_) == sorted(np.asarray(y.unique()))
    assert np.mean(model.predict(x) == np.asarray(y)) > 0.9


def test_awkward_names_dtypes_and_indexes_work(in_process):
    generator = np.random.default_rng(0)
    y = generator.integers(0, 2, 120)
    frame = pd.DataFrame(
        {
            "a:b": pd.array(y * 3 + generator.integers(0, 5, 120), dtype="Int64"),
            "x[0]": pd.array(generator.random(120) < 0.5, dtype="boolean"),
            "km, total": pd.array(generator.choice(["u", "v"], 120), dtype="string"),
            "温度": pd.Categorical(generator.choice(["hot", "cold"], 120)),
            7: np.where(generator.random(120) < 0.1, np.inf, generator.random(120)),
            "nearly empty": [1.5, 2.5, *[np.nan] * 118],
            "when": pd.date_range("2020", periods=120, tz="Europe/Oslo"),
        }
    ).set_axis(generator.integers(0, 9, 120))
    frame.iloc[::7, :4] = pd.NA
    model = AutoClassifier(trials=5).fit(frame, pd.Series(y, index=frame.index))
    assert model.score(frame[frame.columns[::-1]], y) > 0.7
    assert set(model.model_.feature_names_in_) == set(map(str, frame.columns))


@pytest.mark.parametrize(
    ("sizes", "folds", "note"), [([100, 100, 1], 5, "rare_class"), ([10, 10], 10, "few_rows")]
)
def test_tiny_classes_get_a_probability_and_a_note(sizes, folds, note, in_process):
    y = np.repeat(np.arange(len(sizes)), sizes)
    x = np.random.default_rng(0).normal(size=(len(y), 3)) + y[:, None]
    model = AutoClassifier(trials=6, pipeline={"validation": {"folds": folds}}).fit(x, y)
    assert model.summary_["trials"]["failed"] == 0
    assert model.predict_proba(x).shape == (len(y), len(sizes))
    assert (model.predict_proba(x) > 0).all()
    assert note in [finding["kind"] for finding in model.summary_["findings"]]


def test_a_function_as_the_metric_finds_its_own_direction(in_process):
    x, y = load_iris(return_X_y=True)
    summary = AutoClassifier(metric=precision_at_ten, **QUICK).fit(x, y == 2).summary_
    assert (summary["metric"], summary["higher_is_better"], summary["estimate"]["value"]) == (
        "p@10",
        True,
        1,
    )


def test_a_script_with_no_main_guard_and_its_own_metric_runs_once():
    Path("script.py").write_text(
        "from sklearn.datasets import load_diabetes\nfrom sweepwright import AutoRegressor\n"
        "def worst(y_true, y_pred): return abs(y_true - y_pred).max()\n"
        "print(AutoRegressor(trials=2, "
        "metric=worst).fit(*load_diabetes(return_X_y=True)).summary_['metric'])"
    )
    assert (
        subprocess.run(
            [sys.executable, "script.py"], capture_output=True, text=True, check=True
        ).stdout
        == "worst\n"
    )


@pytest.mark.parametrize(
    "table",
    [
        lambda x: pd.DataFrame(x, columns=pd.MultiIndex.from_product([["a", "b"], ["sum", "max"]])),
        lambda x: pd.DataFrame(x, columns=["a", "b", "a", "c"]),
        lambda x: pd.DataFrame.sparse.from_spmatrix(sparse.csr_matrix(x)),
        sparse.csr_matrix,
    ],
    ids=["two levels", "repeated names", "sparse frame", "sparse matrix"],
)
def test_other_shapes_of_table_give_the_model_of_the_plain_array(table, in_process):
    x = np.random.default_rng(0).normal(size=(60, 4))
    y = x @ [1, 2, 3, 4]
    model = AutoRegressor(**QUICK).fit(table(x), y)
    expected = AutoRegressor(**QUICK).fit(x, y).predict(x)
    np.testing.assert_allclose(model.predict(table(x)), expected)
    np.testing.assert_allclose(model.model_.predict(table(x[:3])), expected[:3], rtol=1e-5)


@pytest.mark.parametrize(
    "pipeline",
    [
        {"data": {"weight": "w"}},
        {"validation": {"group": "w"}},
        {"validation": {"time": "w", "holdout": 0.2}},
        {"data": {"target": "y", "ignore": ["w"]}, "cleaning": {"ranges": {"y": [-2, 2]}}},
    ],
    ids=["weight", "group", "time", "target"],
)
def test_a_pipeline_gives_the_model_that_tune_gives(pipeline, tmp_path, in_process):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame({"x": generator.normal(size=200), "w": generator.integers(1, 30, 200)})
    frame["y"] = frame.x * frame.w / 10 + generator.normal(size=200)
    tuned = sweep(tmp_path, frame, "y", pipeline, trials=1, algorithms=["linear"])
    x = frame if "cleaning" in pipeline else frame[["x", "w"]]
    model = AutoRegressor(pipeline=pipeline, **QUICK).fit(x, frame.y)
    assert list(model.model_.feature_names_in_) == list(tuned.model.feature_names_in_)
    assert model.summary_["estimate"] == pytest.approx(tuned.summary["estimate"])
    np.testing.assert_allclose(model.predict(x), tuned.model.predict(frame), atol=1e-6)


def test_weights_from_both_the_pipeline_and_fit_are_refused():
    with pytest.raises(InputError, match="Give one"):
        AutoRegressor(pipeline={"data": {"weight": "w"}}).fit([[1]], [1], sample_weight=[1])


def test_a_sparse_matrix_too_large_to_be_dense_is_refused(in_process):
    with pytest.raises(InputError, match="limit of 250,000,000"):
        AutoRegressor(**QUICK).fit(sparse.csr_matrix((100_000, 10_000)), np.arange(100_000))

"""Estimator instances and pipelines in `algorithms`."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from support import HOUSES, command, sweep, table_for

import sweepwright
from sweepwright import AutoRegressor
from sweepwright.core.errors import InputError


def by_name(model):
    columns = make_column_transformer(
        (SimpleImputer(), ["size", "always"]),
        (OneHotEncoder(handle_unknown="ignore"), ["colour"]),
        (TfidfVectorizer(), "review"),
    )
    return Pipeline([("columns", columns), ("model", model)])


class Spy(Ridge):
    def fit(self, X, y):
        self.saw_ = X
        return super().fit(X[["count"]], y)

    def predict(self, X):
        self.saw_ = X
        return super().predict(X[["count"]])


def test_a_pipeline_that_names_columns_is_tuned_stored_and_resumed(tmp_path, in_process):
    table = table_for("binary").assign(always=1)
    algorithms = {"mine": {"estimator": by_name(LogisticRegression()), "model__C": [0.01, 1, 3]}}
    result = sweep(tmp_path, table, "bought", algorithms=algorithms, trials=2)
    assert result.summary["beats_baseline"] and not result.summary["failures"]
    assert "review" in (result.path / "report.html").read_text().partition("columns mattered")[2]
    assert result.best_params.keys() == {"model__C"}
    assert sweepwright.resume(result.path, trials=1).summary["trials"]["failed"] == 0
    assert len(sweepwright.load(result.path).predict(table)) == len(table)
    refused = command("export", result.path, "--format", "onnx", "--out", "m.onnx", code=2)
    assert "takes the frame" in refused.stderr


def test_the_frame_has_typed_columns_in_the_table_s_order(in_process):
    table = table_for("regression").assign(flag=lambda t: t["count"] > 3)
    y = table.pop("amount")
    model = AutoRegressor(algorithms={"spy": {"estimator": Spy(), "frame": True}}, trials=1).fit(
        table, y
    )
    model.predict(table.head(3).assign(colour=["red", None, "new"]))
    saw = model.model_.ensemble.branches[0].models[0].predictor.estimator.saw_
    assert list(saw) == list(table)
    assert saw["colour"].fillna("-").tolist() == ["red", "-", "(unseen)"]
    assert saw["day"].tolist() == pd.to_datetime(table["day"].head(3)).tolist()
    assert saw["review"].tolist() == table["review"].head(3).tolist()
    assert saw["flag"].tolist() == table["flag"].head(3).astype(float).tolist()


def test_instances_stand_beside_names_take_weights_and_are_left_unfitted(in_process):
    table = table_for("regression")
    y, own = table.pop("amount"), make_pipeline(SimpleImputer(), Ridge())
    model = AutoRegressor(algorithms=[own, Ridge(alpha=1e9), "linear"], trials=3)
    model.fit(table, y, sample_weight=1 + table["count"])
    scores = {row["algorithm"]: row["score"] for row in model.leaderboard_}
    assert scores["Pipeline"] < scores["Ridge"] and "linear" in scores
    assert not hasattr(own[-1], "coef_")


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"estimator": Ridge(), "alpah": [1]}, "Did you mean 'alpha'"),
        ({"estimator": make_pipeline(FunctionTransformer(lambda x: x), Ridge())}, "no lambda"),
        ({"estimator": make_pipeline(Ridge()), "ridge": [Ridge()]}, "records only numbers"),
    ],
)
def test_what_cannot_work_is_refused_before_any_fit(tmp_path, in_process, given, words):
    with pytest.raises(InputError, match=words):
        sweep(tmp_path, table_for("regression"), "amount", algorithms={"mine": given})


def test_an_mlflow_export_carries_the_user_s_modules(tmp_path):
    Path("helper.py").write_text("SHIFT = 0.0\n")
    Path("unused.py").write_text("")
    Path("mine.py").write_text(
        "from helper import SHIFT\nfrom sklearn.linear_model import Ridge\n"
        "class Mine(Ridge):\n    def predict(self, X):\n        return super().predict(X) + SHIFT\n"
    )
    options = "--target price --algorithms mine.Mine --trials 1 --set tracking.enabled=false"
    command("tune", "--data", HOUSES, *options.split(), "--workers", 1, "--out", "run")
    command("export", "run", "--format", "mlflow", "--out", "elsewhere/model")
    carried = zipfile.ZipFile("elsewhere/model/code/sweepwright.zip").namelist()
    assert [name for name in carried if "/" not in name] == ["helper.py", "mine.py"]
    program = (
        "import mlflow, pandas, sys; model = mlflow.pyfunc.load_model('model'); "
        "print(len(model.predict(pandas.read_csv(sys.argv[1]))))"
    )
    output = subprocess.check_output([sys.executable, "-c", program, HOUSES], cwd="elsewhere")
    assert int(output) == len(pd.read_csv(HOUSES))


def test_estimator_is_a_hyperparameter_of_a_class_that_is_named(in_process):
    table = table_for("regression")
    algorithms = {"sklearn.ensemble.BaggingRegressor": {"estimator": Ridge(), "n_estimators": 2}}
    model = AutoRegressor(algorithms=algorithms, trials=1).fit(table, table.pop("amount")).model_
    assert len(model.ensemble.branches[0].models[0].predictor.estimator.estimators_) == 2

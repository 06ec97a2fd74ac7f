"""What a notebook needs: a frame, a result that shows itself, and a fit saved as a run."""

import shutil
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.inspection import permutation_importance
from support import MARKUP, PROJECT, UNTRACKED, child_runs, table_for

import sweepwright
from sweepwright.core.errors import InputError


def test_the_docs_notebook_goes_from_a_frame_to_an_onnx_file():
    shutil.copytree(PROJECT / "pipelines", "pipelines")
    Path("docs").mkdir()
    notebook = nbformat.read(PROJECT / "docs" / "notebook.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": "docs"}}).execute()
    shown = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])
    ]
    assert any("trials · best so far" in data.get("text/plain", "") for data in shown)
    assert any("false alarms" in data.get("text/html", "") for data in shown)
    assert sweepwright.load("docs/churn.onnx").task == "binary"


def test_a_run_on_a_frame_resumes_and_outlives_its_own_replacement(in_process):
    frame = table_for("regression", 80).rename(columns={"size": MARKUP})
    frame["mixed"] = ["a", 1, None, 2.5] * 20
    options = {"target": "amount", "trials": 1, "out": "run", "overrides": UNTRACKED}
    result = sweepwright.tune(data=frame, **options)
    assert "&lt;img" in result._repr_html_() and "<img" not in result._repr_html_()
    assert sum(sweepwright.resume("run", trials=1).summary["trials"].values()) == 2
    [kept] = Path("run").glob("*.parquet")
    again = sweepwright.tune(data=kept, force=True, **options)
    assert kept.exists()
    np.testing.assert_allclose(again.predict(frame), result.predict(frame))


def test_an_estimator_s_fit_is_saved_as_a_run_with_no_second_fit(in_process, monkeypatch):
    from mlflow import MlflowClient

    frame = table_for("binary", 100)
    fit = sweepwright.AutoClassifier(trials=2).fit(frame.drop(columns="bought"), frame.bought)
    monkeypatch.setattr(in_process, "submit", None)
    result = fit.save("run")
    assert result.leaderboard == fit.leaderboard_
    assert (result.model.predict_proba(frame) == fit.predict_proba(frame)).all()
    assert "Predicting bought" in Path("run/report.html").read_text()
    uri, parent = f"sqlite:///{Path.cwd()}/mlflow.db", result.summary["mlflow_run_id"]
    assert len(child_runs(uri, parent)) == 2
    logged = MlflowClient(uri).get_run(parent).data.metrics
    assert logged["importance/size"] == fit.summary_["importances"]["size"]
    with pytest.raises(InputError, match="already exists"):
        fit.save("run")
    fit.export("model.skops")
    with pytest.raises(InputError, match="already exists"):
        fit.export("model.skops")
    loaded = sweepwright.load("model.skops")
    assert is_classifier(loaded)
    assert permutation_importance(loaded, frame, frame.bought, n_repeats=1).importances_mean.any()

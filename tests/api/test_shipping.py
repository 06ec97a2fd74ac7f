import json
import os
import sys
import zipfile
from pathlib import Path

import httpx
import mlflow.pyfunc
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from support import HOUSES, MARKUP, TARGETS, serving, sweep, table_for

from sweepwright import load
from sweepwright.api.shipping import export_run
from sweepwright.core.errors import InputError
from sweepwright.models.calibration import Calibration
from sweepwright.store import archive
from sweepwright.store.run import RunFolder


def new_rows(task):
    return table_for(task, 45, seed=1).rename(columns={"size": MARKUP}).drop(columns=TARGETS[task])


@pytest.mark.parametrize("task", TARGETS)
def test_the_onnx_file_alone_answers_raw_records_as_python_does(runs, task):
    result, rows = runs(task), new_rows(task)
    rows.loc[0, ["colour", "postcode", "review"]], rows.loc[1, "colour"], rows.loc[2, "colour"] = (
        "",
        "PURPLE",
        "Red",
    )
    rows.loc[3, "count"] = 2**40
    export_run(RunFolder(result.path), "onnx", Path("model.onnx"))
    onnx.checker.check_model("model.onnx")
    session = onnxruntime.InferenceSession("model.onnx")
    schema = json.loads(session.get_modelmeta().custom_metadata_map["sweepwright.schema"])
    cells = rows.assign(day=[pd.Timestamp(day).timestamp() for day in rows.day])
    feed = {
        c["name"]: cells[[c["name"]]].to_numpy(float if c["type"] == "double" else object)
        for c in schema["columns"]
    }
    prediction, *others = session.run(None, feed)
    expected = result.model.predict_frame(rows, 0.9 if task == "regression" else None)
    np.testing.assert_allclose(np.hstack(others), expected.iloc[:, 1:], rtol=1e-4, atol=1e-4)
    pd.testing.assert_series_equal(
        pd.Series(prediction[:, 0], name="prediction"), expected.prediction, rtol=1e-4
    )
    pd.testing.assert_frame_equal(
        load("model.onnx").predict_frame(rows), result.model.predict_frame(rows), atol=1e-4
    )


def test_a_graph_that_disagrees_is_not_written(runs, monkeypatch):
    run = RunFolder(runs("binary").path)
    monkeypatch.setattr(Calibration, "to_onnx", lambda self, probabilities: probabilities * 0.99)
    with pytest.raises(InputError, match="differs from Python"):
        export_run(run, "onnx", Path("model.onnx"))
    assert not list(Path().iterdir())


def test_mlflow_loads_and_serves_the_export_on_raw_rows(runs):
    result, rows = runs("binary"), new_rows("binary")
    export_run(RunFolder(result.path), "mlflow", Path("model"))
    expected = result.model.predict_frame(rows)
    loaded = mlflow.pyfunc.load_model("model")
    assert MARKUP in loaded.metadata.signature.inputs.input_names()
    pd.testing.assert_frame_equal(loaded.predict(rows.assign(extra=1)), expected)
    assert len(loaded.predict(rows.assign(count=[None, *rows["count"][1:]]))) == len(rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        with serving(
            sys.executable,
            "-m",
            "mlflow",
            "models",
            "serve",
            "-m",
            "model",
            "--env-manager",
            "local",
        ) as url:
            reply = httpx.post(
                f"{url}/invocations",
                json={"dataframe_records": json.loads(rows.to_json(orient="records"))},
                timeout=60,
            )
    pd.testing.assert_frame_equal(pd.DataFrame(reply.json()["predictions"]), expected)


def test_one_trial_is_exported_as_a_single_model_and_nothing_is_pickled(runs):
    result = runs("regression")
    export_run(RunFolder(result.path), "skops", Path("one.skops"), trial=1)
    model = load("one.skops")
    assert [len(branch.models) for branch in model.ensemble.branches] == [1]
    assert (
        np.corrcoef(
            model.predict(new_rows("regression")), result.model.predict(new_rows("regression"))
        )[0, 1]
        > 0.8
    )
    for path in [*result.path.rglob("*.skops"), Path("one.skops")]:
        with zipfile.ZipFile(path) as stored:
            assert not any(
                stored.read(name).startswith((b"\x80\x04\x95", b"\x80\x05\x95"))
                for name in stored.namelist()
            )
    with pytest.raises(InputError, match="Trial 99 does not exist"):
        export_run(RunFolder(result.path), "skops", Path("two.skops"), trial=99)


def test_force_replaces_only_an_earlier_export(runs):
    run = RunFolder(runs("binary").path)
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("keep")
    for kind, force in (("mlflow", False), ("mlflow", True), ("skops", True)):
        with pytest.raises(InputError, match="--out"):
            export_run(run, kind, Path("mine"), force=force)
    export_run(run, "java", Path("mine"), force=True)
    assert sorted(path.name for path in Path("mine").iterdir()) == [
        "Example.java",
        "SweepwrightClient.java",
        "notes.txt",
    ]


def test_a_user_s_own_class_loads_only_when_named_and_blocks_onnx_with_a_way_out(
    tmp_path, in_process
):
    pipeline = {
        "algorithms": {"mine": {"class": "own_models.Shrunk"}, "decision_tree": {"max_depth": 2}}
    }
    run = sweep(tmp_path, pd.read_csv(HOUSES), "price", pipeline, search="grid").path
    with pytest.raises(InputError, match=r"--trust own_models\.Shrunk"):
        load(run)
    assert (
        load(run, trust=["own_models.Shrunk"]).score(pd.read_csv(HOUSES), pd.read_csv(HOUSES).price)
        > 0.9
    )
    with pytest.raises(InputError, match=r"own_models\.Shrunk.*--trial 1"):
        export_run(RunFolder(run), "onnx", Path("model.onnx"), trust=["own_models.Shrunk"])


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 99}, "Install Sweepwright"), ({"libraries": {"numpy": "9.9"}}, "numpy==9.9")],
)
def test_a_model_that_cannot_load_names_the_versions_to_install(change, message):
    archive.dump([1], Path("good.skops"))
    with zipfile.ZipFile("model.skops", "w") as broken:
        broken.writestr(archive.STAMP, json.dumps(archive.read_stamp(Path("good.skops")) | change))
    with pytest.raises(InputError, match=message):
        load("model.skops")

import json
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import PROJECT, has_its_task

import sweepwright
from sweepwright.core.errors import InputError
from sweepwright.core.storable import KINDS_BY_TAG
from sweepwright.store import archive
from sweepwright.store.tree import TreeWriter

STORED = PROJECT / "tests" / "stored"
VERSIONS = range(1, archive.FORMAT_VERSION + 1)


def archive_of(version):
    return zipfile.ZipFile(STORED / f"format-{version}.zip")


RUNS = [
    (version, name.removesuffix("/table.csv"))
    for version in VERSIONS
    for name in archive_of(version).namelist()
    if name.endswith("/table.csv") and has_its_task(name)
]


def unpack(version, name):
    with archive_of(version) as stored:
        stored.extractall(members=[n for n in stored.namelist() if n.startswith(f"{name}/")])
    return pd.read_csv(f"{name}/new.csv", dtype=str, keep_default_na=False)


@pytest.mark.parametrize(("version", "name"), RUNS)
def test_a_run_of_every_format_predicts_the_same_and_resumes(version, name, request, in_process):
    if name == "embedded":
        request.getfixturevalue("embedder")
    new, expected = unpack(version, name), pd.read_csv(f"{name}/expected.csv")
    for path in [f"{name}/run", *Path(name).glob("model.*")]:
        predicted = sweepwright.load(path).predict_frame(new)
        pd.testing.assert_frame_equal(predicted, expected, atol=1e-5)
    earlier = Path(f"{name}/run/trials.jsonl").read_text().count("\n")
    resumed = sweepwright.resume(f"{name}/run", trials=1)
    is_grid = "method: grid" in Path(f"{name}/run/pipeline.yaml").read_text()
    assert resumed.summary["trials"]["complete"] == earlier + (not is_grid)
    assert len(resumed.model.predict(new)) == len(new)
    assert resumed.model.recipe.members
    assert json.loads(Path(f"{name}/run/run.json").read_text())["format"] == archive.FORMAT_VERSION
    assert json.loads(json.dumps(resumed.summary)) == resumed.summary


@pytest.mark.skipif(not has_its_task("forecasting"), reason="it is a forecaster")
def test_stored_members_of_every_kind_forecast_the_same_from_a_history(chronos_folder):
    with archive_of(2) as stored:
        stored.extractall(members=[n for n in stored.namelist() if "forecasting-methods/" in n])
    model = sweepwright.load("forecasting-methods/model.skops")
    ahead = model.with_history("forecasting-methods/history.csv").forecast(tell=[].append)
    expected = pd.read_csv("forecasting-methods/expected.csv")
    np.testing.assert_allclose(ahead[model.output_names()], expected[model.output_names()], 1e-4)


def test_the_stored_runs_hold_every_part():
    with archive_of(archive.FORMAT_VERSION) as stored:
        stored.extractall()
    held = set()
    for path in (path for path in Path().rglob("*.skops") if has_its_task(path.parts[0])):
        tree = json.dumps(TreeWriter().node(archive.load(path)))
        held |= set(re.findall(r'"tag": "(.*?)"', tree))
    assert held == set(KINDS_BY_TAG)


def test_a_run_whose_table_is_now_read_in_another_way_refits_its_trials(in_process):
    new = unpack(1, "spellings")
    with pytest.raises(InputError, match=r"fitted again\. Give --time 1s"):
        sweepwright.resume("spellings/run", time=1e-4)
    assert Path("spellings/run/checkpoints/0.skops").exists()
    for _ in range(2):
        resumed = sweepwright.resume("spellings/run")
        kinds = {column.name: column.kind for column in resumed.model.schema.inputs}
        assert (kinds["weight"], kinds["compact"]) == ("numeric", "datetime")
        error = np.sqrt(np.mean((resumed.model.predict(new) - new.amount.astype(float)) ** 2))
        assert error < resumed.summary["estimate"]["high"] < resumed.summary["baseline"] / 3


@pytest.mark.parametrize("has_model", [True, False])
def test_a_run_keeps_its_fold_models_only_if_its_model_shows_that_they_still_fit(
    has_model, in_process
):
    unpack(1, "corrected")
    if not has_model:
        shutil.rmtree("corrected/run/model")
    checkpoint = Path("corrected/run/checkpoints/1.skops")
    before = checkpoint.read_bytes()
    assert sweepwright.resume("corrected/run").summary["beats_baseline"]
    assert (checkpoint.read_bytes() == before) == has_model

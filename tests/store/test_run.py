"""Nothing of the user's is lost from a run folder."""

import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import HOUSES, UNTRACKED

import sweepwright
from sweepwright.core.errors import InputError
from sweepwright.tuning.callback import Callback

ROWS = pd.read_csv(HOUSES)[:5]


def tune(out, pipeline=None, **options):
    options |= {"trials": 1, "workers": 1, "overrides": UNTRACKED}
    return sweepwright.tune(pipeline, data=HOUSES, target="price", out=out, **options)


def files_of(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != ".lock")
    return {path: path.read_bytes() for path in paths}


def put(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text('{"mine": 1}')


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return tune(tmp_path_factory.mktemp("finished") / "run")


@pytest.fixture
def run(finished):
    return Path(shutil.copytree(finished.path, "run"))


@pytest.mark.parametrize("names", [["run.json"], ["run.json", "model/net.py", "checkpoints/9.pt"]])
def test_force_leaves_another_program_s_run_alone(names):
    put(*(f"theirs/{name}" for name in names))
    before = files_of("theirs")
    with pytest.raises(InputError, match="not a run folder"):
        tune("theirs", force=True)
    assert files_of("theirs") == before


def test_force_and_resume_keep_what_the_user_put_into_a_run(run):
    put(*(mine := ["run/model/card.md", "run/model/notes/a.txt", "run/checkpoints/epoch_9.pt"]))
    assert tune(run, force=True, algorithms="decision_tree").model.ensemble
    assert sweepwright.resume(run).summary["winner"]["algorithm"] == "decision_tree"
    assert all(Path(name).exists() for name in mine)
    assert not (run / ".replaced").exists()


def test_a_forced_sweep_that_fails_leaves_the_earlier_run_as_it_was(run):
    before = files_of(run)
    failing = {"algorithms": {"mine": {"class": "own_models.Shrunk", "trouble": "raise"}}}
    with pytest.raises(InputError, match="Every trial failed"):
        tune(run, failing, force=True)
    assert files_of(run) == before


def test_the_earlier_model_answers_until_a_forced_sweep_has_its_own(run, finished):
    class Watching(Callback):
        def message(self, text):
            if text.startswith("Run folder"):
                self.answers = sweepwright.load(run).predict(ROWS)

    tune(run, force=True, algorithms="decision_tree", callback=(watching := Watching()))
    assert watching.answers.tolist() == finished.model.predict(ROWS).tolist()


@pytest.mark.parametrize(
    "name", ["run.json", "summary.json", "checkpoints/0.npy", "checkpoints/0.skops"]
)
def test_a_damaged_file_is_named_and_the_model_still_predicts(run, finished, name):
    os.truncate(run / name, 60)
    assert sweepwright.load(run).predict(ROWS).tolist() == finished.model.predict(ROWS).tolist()
    with pytest.raises(InputError, match=f"{Path(name).name} is damaged"):
        sweepwright.resume(run)
    if name != "run.json":
        (run / name).unlink()
        assert sweepwright.resume(run).summary["beats_baseline"]

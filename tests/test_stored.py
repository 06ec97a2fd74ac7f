import zipfile
from pathlib import Path

import pandas as pd
import pytest

import sweepwright
from sweepwright.store.archive import FORMAT_VERSION


@pytest.mark.parametrize("task", ["binary", "regression", "clustering", "forecasting"])
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_run_of_every_format_predicts_the_same_and_resumes(version, task):
    with zipfile.ZipFile(Path(__file__).parent / "stored" / f"format-{version}.zip") as stored:
        stored.extractall()
    new, expected = (
        pd.read_csv(f"{task}/new.csv", dtype=str, keep_default_na=False),
        pd.read_csv(f"{task}/expected.csv"),
    )
    pd.testing.assert_frame_equal(
        sweepwright.load(f"{task}/run").predict_frame(new), expected, atol=1e-5
    )
    resumed = sweepwright.resume(f"{task}/run", trials=1)
    assert resumed.summary["trials"]["complete"] == 4
    assert len(resumed.model.predict(new)) == len(new)

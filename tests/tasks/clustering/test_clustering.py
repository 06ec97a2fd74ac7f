from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score
from support import sweep

from sweepwright.api.shipping import export_run
from sweepwright.core.errors import InputError
from sweepwright.store.run import RunFolder
from sweepwright.tasks.clustering.algorithms import CLUSTERERS

pytestmark = pytest.mark.usefixtures("in_process")


def groups(rows, seed):
    generator = np.random.default_rng(seed)
    truth = generator.integers(4, size=rows)
    points = (
        np.array([[0, 0], [0, 9], [9, 0], [9, 9]])[truth] + generator.normal(size=(rows, 2))
    ) * [1e-3, 1e4]
    return pd.DataFrame(points, columns=["tiny", "huge"]).assign(
        shop=np.where(truth < 2, "a", "b")
    ), truth


def test_groups_on_unequal_scales_are_found_despite_missing_values_and_an_outlier(tmp_path):
    frame, _ = groups(400, 0)
    frame.loc[0, "huge"], frame.loc[1:4, "tiny"] = 1e9, np.nan
    result = sweep(tmp_path, frame, None, task="clustering", trials=20)
    new, truth = groups(200, 1)
    assert adjusted_rand_score(truth, result.model.predict(new)) > 0.9
    assert (result.summary["clusters"], result.summary["beats_baseline"]) == (4, True)
    assert {row["algorithm"] for row in result.leaderboard} == set(CLUSTERERS)
    assert all(
        words in (result.path / "report.html").read_text()
        for words in ("Map of the clusters", "high huge")
    )
    with pytest.raises(InputError, match="--format mlflow"):
        export_run(RunFolder(result.path), "onnx", Path("model.onnx"))


@pytest.mark.parametrize("name", CLUSTERERS)
def test_each_family_assigns_new_rows(tmp_path, name):
    settings = {"min_share": 0.1} if name == "hdbscan" else {"clusters": 4}
    result = sweep(
        tmp_path, groups(300, 0)[0], None, task="clustering", algorithms={name: settings}, trials=1
    )
    new, truth = groups(40, 1)
    assert adjusted_rand_score(truth, result.model.predict(new)) > 0.9


@pytest.mark.parametrize("draw", ["normal", "uniform"])
def test_a_table_with_no_groups_is_said_to_have_none(tmp_path, draw):
    generator = np.random.default_rng(0)
    frame = (
        pd.DataFrame(getattr(generator, draw)(size=(400, 3)))
        .add_prefix("x")
        .assign(colour=generator.choice(["red", "blue"], 400))
    )
    result = sweep(tmp_path, frame, None, task="clustering", trials=16)
    assert "no real groups" in (result.path / "report.html").read_text()

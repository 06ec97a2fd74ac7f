"""The image's folder serves with nothing but its requirements."""

import importlib.metadata
import json
import os
import sys
import sysconfig
from pathlib import Path

import httpx
import pandas as pd
import pytest
from forecasts import model_for
from packaging.requirements import Requirement
from support import MARKUP, PROJECT, serving, table_for


def link_only(requirements, folder):
    """Stands in for an install: a folder with these packages and what they need, and no other."""
    folder.mkdir()
    pending, site = list(map(Requirement, requirements)), Path(sysconfig.get_path("purelib"))
    while pending:
        package = importlib.metadata.distribution(pending.pop().name)
        needs = map(Requirement, package.requires or [])
        pending += [
            need for need in needs if not need.marker or need.marker.evaluate({"extra": ""})
        ]
        for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (folder / name).exists():
                (folder / name).symlink_to(site / name)


@pytest.mark.parametrize("task", ["regression", "forecasting"])
def test_the_folder_serves_the_same_predictions_without_the_training_libraries(runs, task):
    if task == "forecasting":
        sales = pd.read_csv(PROJECT / "pipelines" / "data" / "sales.csv")
        table = sales.rename(columns={"month": "t", "store": "item", "sales": "y"})
        model = model_for(table[table.t < "2024"], 3, "lightgbm", known=["promotion"])
        rows = table[table.t.between("2024", "2024-03")]
    else:
        model = runs(task).model
        rows = table_for(task, 60, seed=2).rename(columns={"size": MARKUP}).astype({"count": str})
    model.export("image", "docker")
    requirements = Path("image/requirements.txt").read_text()
    assert not any(name in requirements for name in ("scipy", "pyarrow", "mlflow", "lightgbm"))
    link_only(requirements.split(), Path("site"))
    lines = Path("image/Dockerfile").read_text().splitlines()
    assert "USER 10001" in lines
    command = json.loads(lines[-1].removeprefix("CMD "))[1:4]
    environment = os.environ | {"PYTHONPATH": str(Path("site").resolve())}
    with serving(sys.executable, "-S", *command, cwd="image", env=environment) as url:
        body = {"rows": json.loads(rows.to_json(orient="records")), "interval": 0.8}
        answers = httpx.post(f"{url}/predict", json=body).json()["predictions"]
    expected = model.predict_frame(rows, 0.8).reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.DataFrame(answers), expected, rtol=1e-4)
    model.export("image", "docker", force=True)

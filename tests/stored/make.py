"""Stores a small run of each task in today's format. Run it once for each new format version."""

import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import PROJECT, UNTRACKED, table_for

import sweepwright
from sweepwright.store.archive import FORMAT_VERSION

DATA = PROJECT / "pipelines" / "data"
SMALL = {
    "linear": {"degree": 1},
    "neural_net": {"width": 4, "epochs": 5},
    "lightgbm": {"n_estimators": 8, "num_leaves": 4},
    "extra_trees": {"n_estimators": 2, "max_depth": 3},
}
STEPS = {"engineered": "all", "expansion": "piecewise", "scaling": "log"}
TABLE = {"algorithms": SMALL, "validation": {"folds": 2}}
sales = pd.read_csv(DATA / "sales.csv")
RUNS = {
    "binary": (table_for("binary", 80), "bought", TABLE | {"steps": {"selection": "pca"}}),
    "regression": (
        table_for("regression", 160),
        "amount",
        TABLE | {"steps": STEPS | {"target_transform": "log"}},
    ),
    "clustering": (pd.read_csv(DATA / "shoppers.csv")[:80], None, {"task": "clustering"}),
    "forecasting": (
        sales[sales.month < "2025"],
        "sales",
        {"forecast": {"time": "month", "horizon": 12, "series": "store"}},
    ),
}

with (
    tempfile.TemporaryDirectory() as scratch,
    zipfile.ZipFile(
        Path(__file__).with_name(f"format-{FORMAT_VERSION}.zip"), "x", zipfile.ZIP_LZMA
    ) as stored,
):
    for name, (frame, target, pipeline) in RUNS.items():
        (folder := Path(scratch) / name).mkdir()
        frame.to_csv(folder / "table.csv", index=False)
        method = "grid" if "algorithms" in pipeline else "bayes"
        result = sweepwright.tune(
            pipeline,
            data=folder / "table.csv",
            target=target,
            search=method,
            trials=3 + (method == "grid"),
            out=folder / "run",
            overrides=UNTRACKED,
        )
        new = sales[sales.month >= "2025"] if name == "forecasting" else frame[:10]
        new.to_csv(folder / "new.csv", index=False)
        result.model.predict_frame(new).to_csv(folder / "expected.csv", index=False)
        shutil.rmtree(folder / "run" / "model" / "code")
        (folder / "run" / "report.html").unlink()
    for path in sorted(Path(scratch).rglob("*.*")):
        content = path.read_bytes()
        if path.suffix in (".json", ".yaml"):
            content = content.replace(str(path.parents[1]).encode(), b"..")
        stored.writestr(path.relative_to(scratch).as_posix(), content)

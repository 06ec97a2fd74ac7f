"""Stores small runs and exports in today's format. Runs that the archive has already are kept.

Run it with a release's own code, since later releases must open what that one wrote.
"""

import shutil
import sys
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

sys.path.insert(0, str(Path(__file__).parents[1]))
from forecasts import model_for
from support import PROJECT, UNTRACKED, command, table_for

import sweepwright
from sweepwright.store import archive
from sweepwright.store.archive import FORMAT_VERSION
from sweepwright.tasks.forecasting.algorithms import FORECASTERS

DATA = PROJECT / "pipelines" / "data"
SMALL = {
    "linear": {"degree": 1},
    "neural_net": {"width": 4, "epochs": 5},
    "lightgbm": {"n_estimators": 8, "num_leaves": 4},
    "extra_trees": {"n_estimators": 2, "max_depth": 3},
}
STEPS = {"engineered": "all", "expansion": "piecewise", "scaling": "log"}
TWO_FOLDS = {"validation": {"folds": 2}}
GRID = TWO_FOLDS | {"search": {"method": "grid"}}
BY_NAME = make_column_transformer((OneHotEncoder(), ["colour"]), ("passthrough", ["count"]))
ALONE = {
    "periodic": {"neural_net": {"width": 4, "epochs": 5, "wave_frequency": 1.0}},
    "knn": {"knn": {"n_neighbors": 3}},
    "svm": {"svm": {"C": 1.0, "gamma": 0.1}},
    "catboost": {"catboost": {"iterations": 5, "depth": 2}},
    "xgboost": {"xgboost": {"n_estimators": 5, "max_depth": 2}},
    "wrapped": {"sklearn.linear_model.LogisticRegression": {"C": 1.0}},
    "framed": {"mine": make_pipeline(BY_NAME, LogisticRegression())},
}
EXPORTED = ("spellings", "periodic", "later")
sales = pd.read_csv(DATA / "sales.csv")


def spelled_table(rows=120):
    """Cells that a later release may read in another way."""
    generator = np.random.default_rng(0)
    kilos, share = generator.integers(50, 56, rows), generator.integers(1, 60, rows)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(generator.integers(0, 700, rows), "D")
    born = pd.Timestamp("1935-01-01") + pd.to_timedelta(generator.integers(0, 25_000, rows), "D")
    amount = kilos + share + days.month + (born.year % 100) / 10 + generator.normal(size=rows)
    return pd.DataFrame(
        {
            "weight": [f"{kilo} kg" for kilo in kilos],
            "share": [f"{part}%" for part in share],
            "compact": days.strftime("%Y%m%d"),
            "born": born.strftime("%d/%m/%y"),
            "ends": np.where(np.arange(rows) % 30, days.strftime("%Y-%m-%d"), "9999-12-31"),
            "pay_to_date": generator.integers(30_000, 59_000, rows),
            "opens": [f"{hour}:30" for hour in generator.integers(6, 10, rows)],
            "amount": amount.round(2),
        }
    )


def later_table(rows=200):
    """In time order, with a trend, two dates, a number that is a code, and names that tell."""
    generator = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(3 * np.arange(rows), "D")
    store, maker = generator.integers(0, 8, rows), generator.integers(0, 60, rows)
    stems = ["".join(generator.choice(list("abcdefgh"), 4)) for _ in range(60)]
    return pd.DataFrame(
        {
            "ordered": days.strftime("%Y-%m-%d"),
            "shipped": (days + pd.to_timedelta(store, "D")).strftime("%Y-%m-%d"),
            "store": store,
            "maker": [stems[k] + ["soft", "bank"][k % 2] for k in maker],
            "amount": np.arange(rows) / 40 + 5 * (store % 2) + 9 * (maker % 2),
        }
    )


RUNS = {
    "binary": (
        table_for("binary", 80),
        "bought",
        GRID | {"algorithms": SMALL, "steps": {"selection": "pca"}},
        4,
    ),
    "regression": (
        table_for("regression", 160),
        "amount",
        GRID | {"algorithms": SMALL, "steps": STEPS | {"target_transform": "log"}},
        4,
    ),
    "clustering": (pd.read_csv(DATA / "shoppers.csv")[:80], None, {"task": "clustering"}, 3),
    "forecasting": (
        sales[sales.month < "2025"],
        "sales",
        {"forecast": {"time": "month", "horizon": 12, "series": "store"}},
        3,
    ),
    "corrected": (
        table_for("regression", 240)[["size", "count", "amount"]],
        "amount",
        TWO_FOLDS,
        3,
    ),
    "later": (later_table(), "amount", TWO_FOLDS | {"steps": {"numbers": "codes"}}, 1),
    "embedded": (
        table_for("binary", 40)[["review", "bought"]],
        "bought",
        GRID | {"algorithms": {"linear": {"degree": 1}}, "steps": {"text": "embedding"}},
        1,
    ),
    "monotone": (
        table_for("regression", 80)[["size", "count", "colour", "amount"]],
        "amount",
        TWO_FOLDS
        | {"algorithms": {"lightgbm": SMALL["lightgbm"]}, "monotone": {"size": "increasing"}},
        1,
    ),
    "spellings": (spelled_table(), "amount", TWO_FOLDS | {"algorithms": ["linear"]}, 2),
} | {
    name: (
        table_for("binary", 80)[["size", "count", "colour", "bought"]],
        "bought",
        GRID
        | {"algorithms": algorithms}
        | {"steps": {"scaling": "unit_length", "selection": "correlation"}},
        1,
    )
    for name, algorithms in ALONE.items()
}


def make(name, folder):
    frame, target, pipeline, trials = RUNS[name]
    frame.to_csv(folder / "table.csv", index=False)
    result = sweepwright.tune(
        pipeline,
        data=folder / "table.csv",
        target=target,
        trials=trials,
        out=folder / "run",
        overrides=UNTRACKED,
    )
    new = sales[sales.month >= "2025"] if name == "forecasting" else frame[:40]
    new.to_csv(folder / "new.csv", index=False)
    command("predict", result.path, folder / "new.csv", "--out", folder / "expected.csv")
    for kind in ("onnx", "skops") if name in EXPORTED else ():
        command("export", result.path, "--format", kind, "--out", folder / f"model.{kind}")
    shutil.rmtree(result.path / "model" / "code")
    (result.path / "report.html").unlink()


def make_every_method(folder):
    """One forecaster with a member of each kind, which no search would be sure to choose."""
    table = sales.rename(columns={"month": "t", "store": "item", "sales": "y"})
    options = {"known": ["promotion"], "holidays": "US"}
    names = [*FORECASTERS, "linear"]
    models = [model_for(table[table.t < "2024"], 3, name, **options) for name in names]
    members = [model.members[0] for model in models]
    model = replace(models[0], members=members, weights=[1 / len(names)] * len(names))
    archive.dump(model, folder / "model.skops")
    table.to_csv(folder / "history.csv", index=False)
    command(
        "predict",
        folder / "model.skops",
        "--history",
        folder / "history.csv",
        "--out",
        folder / "expected.csv",
    )


with (
    tempfile.TemporaryDirectory() as scratch,
    zipfile.ZipFile(
        Path(__file__).with_name(f"format-{FORMAT_VERSION}.zip"), "a", zipfile.ZIP_LZMA
    ) as stored,
):
    for name in RUNS:
        if f"{name}/table.csv" not in stored.namelist():
            (folder := Path(scratch) / name).mkdir()
            make(name, folder)
    if "forecasting-methods/model.skops" not in stored.namelist():
        (folder := Path(scratch) / "forecasting-methods").mkdir()
        make_every_method(folder)
    for path in sorted(Path(scratch).rglob("*.*")):
        content = path.read_bytes()
        if path.suffix in (".json", ".yaml"):
            content = content.replace(str(path.parents[1]).encode(), b"..")
        stored.writestr(path.relative_to(scratch).as_posix(), content)

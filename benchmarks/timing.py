"""Times each interface on tables of several shapes, beside the plain alternative in `plain.py`.

Both sides fit the same small model, so a ratio is that of everything around the fits.
"""

import argparse
import contextlib
import json
import os
import statistics
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import generated
import httpx
import numpy as np
import onnxruntime
import pandas as pd
import plain
from processes import measure, server
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import RandomizedSearchCV

import sweepwright
from sweepwright import AutoClassifier, AutoRegressor, SweepSearchCV

PLAIN = [sys.executable, Path(plain.__file__).resolve()]
SIZES = (500, 50_000, 500_000)
SUPERVISED = {"algorithms": {"lightgbm": plain.TREES}, "validation": {"folds": 2}}
PIPELINES = {
    "classes": SUPERVISED | {"data": {"target": "y"}},
    "regression": SUPERVISED | {"data": {"target": "y"}},
    "clustering": {"task": "clustering", "algorithms": {"kmeans": {"clusters": plain.CLUSTERS}}},
    "forecasting": {
        "data": {"target": "y"},
        "forecast": {"time": "month", "horizon": plain.HORIZON, "series": "store"},
        "algorithms": {"lightgbm": plain.TREES},
        "validation": {"folds": 2},
    },
}
MAKERS = {
    "classes": generated.table,
    "regression": partial(generated.table, classes=0),
    "clustering": lambda rows: generated.blobs(rows)[0],
    "forecasting": lambda rows: generated.series(rows // 100, 100 + plain.HORIZON),
}
TABLES = {
    f"{task}-{rows}": (task, partial(make, rows)) for task, make in MAKERS.items() for rows in SIZES
} | {
    "2000-columns": ("classes", partial(generated.table, 5000, columns=2000)),
    "100-classes": ("classes", partial(generated.table, 20_000, classes=100)),
}
# Each command, with the function of `plain.py` that stands beside it.
COMMANDS = {
    "inspect": ("inspect train.csv", "inspect"),
    "tune": ("tune p.yaml --data train.csv --trials 1 --out run", "tune"),
    "predict": ("predict run new.csv --out ours.csv", "predict"),
    "predict, ten rows": ("predict run ten.csv --out ten-ours.csv", "predict_ten"),
    "explain, ten rows": ("explain run ten.csv --out reasons.csv", "explain"),
    "evaluate": ("evaluate run new.csv", "evaluate"),
    "evaluate --by": ("evaluate run new.csv --by x5", "evaluate_groups"),
    "drift": ("drift run new.csv", "drift"),
    "refit": ("refit run --data train.csv --out again", "tune"),
    "compare": ("compare run again new.csv", "compare"),
    "report": ("report run", "report"),
    "export onnx": ("export run --format onnx --out model.onnx", "export_onnx"),
}
# These read no table, or repeat the work of one above, so one table is enough.
FURTHER_COMMANDS = {
    "init": ("init train.csv --target y", "inspect"),
    "leaderboard": ("leaderboard run", "leaderboard"),
    "sync": ("sync run", "leaderboard"),
    "export mlflow": ("export run --format mlflow --out model", "export_mlflow"),
    "export skops": ("export run --format skops --out model.skops", "export_skops"),
    "export java": ("export run --format java --out client", "export_skops"),
    "export docker": ("export run --format docker --out image", "export_onnx"),
    "resume": ("resume run --trials 1", "tune"),
}
FURTHER_TABLE = "classes-50000"
SUPERVISED_ONLY = {"explain, ten rows", "evaluate --by", "export onnx"}
UNSUITED = {
    "clustering": SUPERVISED_ONLY | {"evaluate", "compare"},
    "forecasting": SUPERVISED_ONLY | {"drift"},
}
BATCH_CELLS = 30_000


def seconds(call):
    """The median of as many calls as fit in 0.3 s, after one to warm up unless it is slow."""
    durations = []
    while sum(durations) < 0.3:
        started = time.perf_counter()
        call()
        durations.append(time.perf_counter() - started)
    return statistics.median(durations[1:] or durations)


def time_commands(task, commands):
    for name, (ours, theirs) in commands.items():
        if name not in UNSUITED.get(task, ()):
            runs = measure([*generated.COMMAND, *ours.split()]), measure([*PLAIN, theirs, task])
            assert not any(run.code for run in runs), runs
            yield name, runs[0].seconds, runs[1].seconds, runs[0].peak_mb


def time_python(task, train, new):
    if task not in UNSUITED:
        kind = AutoRegressor if task == "regression" else AutoClassifier
        fit = partial(kind(trials=1, pipeline=SUPERVISED).fit, train.drop(columns="y"), train.y)
        yield "fit()", seconds(fit), seconds(partial(plain.fit, task, train))
    model, parts = sweepwright.load("run"), plain.load()
    yield "load()", seconds(partial(sweepwright.load, "run")), seconds(plain.load)
    for name, rows in (("predict(), all rows", new), ("predict(), one row", new[:1])):
        theirs = partial(plain.answers, task, parts, rows)
        yield name, seconds(partial(model.predict, rows)), seconds(theirs)
    if task not in UNSUITED:
        theirs = partial(plain.reasons, parts, new[:10])
        yield "explain(), ten rows", seconds(partial(model.explain, new[:10])), seconds(theirs)
        theirs = partial(plain.shifts, train, new)
        yield "drift()", seconds(partial(model.drift, new)), seconds(theirs)


def time_search(train):
    """Ten points of a small forest, on five folds."""
    x, forest = train.select_dtypes("number"), RandomForestClassifier(20, random_state=0)
    space = {"max_depth": list(range(2, 8)), "min_samples_leaf": [1, 3, 9]}
    searches = (
        SweepSearchCV(forest, space, trials=10, search="random"),
        RandomizedSearchCV(forest, space, n_iter=10, n_jobs=2, random_state=0),
    )
    yield "SweepSearchCV", *(seconds(partial(s.fit, x[:5000], train.y[:5000])) for s in searches)


def time_onnx(new):
    """Ours takes raw columns. The plain graphs hold only the trees, so encoding is timed too."""
    ours, parts = onnxruntime.InferenceSession("model.onnx"), plain.load()
    graphs = [onnxruntime.InferenceSession(f"plain{index}.onnx") for index in range(len(parts))]

    def run_plain(rows):
        for (encoder, _), graph in zip(parts, graphs, strict=True):
            graph.run(None, {"x": encoder.transform(rows).astype(np.float32)})

    for name, rows in (("ONNX, all rows", new), ("ONNX, one row", new[:1])):
        feed = {given.name: rows[[given.name]].to_numpy() for given in ours.get_inputs()}
        yield name, seconds(partial(ours.run, None, feed)), seconds(partial(run_plain, rows))


def time_http(task, new):
    batch = json.loads(new[: min(1000, BATCH_CELLS // new.shape[1])].to_json(orient="records"))
    sides = []
    for command in ([*generated.COMMAND, "serve", "run"], [*PLAIN, "serve", task]):
        with (
            server(command, "/predict", {"rows": batch[:1]}) as (port, ready),
            httpx.Client(base_url=f"http://127.0.0.1:{port}") as client,
        ):
            posts = [partial(client.post, "/predict", json={"rows": r}) for r in (batch[:1], batch)]
            posts[1]().raise_for_status()
            sides.append([ready, *map(seconds, posts)])
    return zip(("serve, until ready", "HTTP, one row", "HTTP, a batch"), *sides, strict=True)


def time_table(name):
    task, make = TABLES[name]
    train = new = make()
    if task == "forecasting":
        is_future = train.groupby("store").cumcount(ascending=False) < plain.HORIZON
        train, new = train[~is_future], train[is_future]
    train.to_csv("train.csv", index=False)
    new.to_csv("new.csv", index=False)
    new[:10].to_csv("ten.csv", index=False)
    Path("p.yaml").write_text(json.dumps(PIPELINES[task]))
    new = new.drop(columns="y", errors="ignore")
    yield from time_commands(task, COMMANDS)
    yield from time_python(task, train, new)
    yield from time_search(train) if name in ("classes-500", FURTHER_TABLE) else ()
    yield from time_onnx(new) if task not in UNSUITED else ()
    yield from time_http(task, new)
    yield from time_commands(task, FURTHER_COMMANDS if name == FURTHER_TABLE else {})


def print_tables(records):
    runs = pd.DataFrame(records, columns=["table", "call", "seconds", "plain", "peak_mb"])
    runs["ratio"] = runs.seconds / runs.plain
    for title, column in (("Seconds", "seconds"), ("Ours / plain", "ratio"), ("MB", "peak_mb")):
        table = runs.pivot_table(column, "call", "table", sort=False)
        print(title, table.to_string(float_format="{:.3g}".format, na_rep=""), "", sep="\n")
    print(runs.nlargest(8, "ratio").to_string(index=False, float_format="{:.3g}".format))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(TABLES), help=", ".join(TABLES))
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    warnings.simplefilter("ignore")
    onnxruntime.set_default_logger_severity(3)
    records = []
    for name in parser.parse_args().tables:
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            for call, ours, theirs, *memory in time_table(name):
                records.append((name, call, ours, theirs, memory[0] if memory else None))
                print(json.dumps(records[-1]), file=sys.stderr)
    print_tables(records)
    starts = [*generated.COMMAND, "--help"], [sys.executable, "-c", "import pandas"]
    print(
        "--help: {:.2f} s; importing pandas: {:.2f} s".format(*(measure(c).seconds for c in starts))
    )


if __name__ == "__main__":
    main()

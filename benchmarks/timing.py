"""Times each interface on tables of several shapes, beside the plain alternative for each."""

import argparse
import contextlib
import json
import os
import sys
import tempfile
import time
from pathlib import Path

import generated
import pandas as pd
from fastapi.testclient import TestClient
from processes import measure

import sweepwright
from sweepwright.serving.app import create_app

SHAPES = {
    "500": lambda: generated.table(500),
    "50000": lambda: generated.table(50_000),
    "500000": lambda: generated.table(500_000),
    "regression": lambda: generated.table(50_000, classes=0),
    "wide": lambda: generated.table(2000, 2000),
    "classes": lambda: generated.table(10_000, classes=100),
}
# Both sides fit the same trees on two folds, so the ratio is that of everything around them.
PIPELINE = {
    "algorithms": {"lightgbm": {"n_estimators": 30, "learning_rate": 0.1}},
    "validation": {"folds": 2},
    "search": {"trials": 1},
}
READ = """
import pandas as pd, joblib
t = pd.read_csv('t.csv'); y = t.pop('y')
t = t.astype({name: 'category' for name in t if t[name].dtype.kind == 'O'})
"""
PLAIN = {
    "inspect": "import pandas; pandas.read_csv('t.csv').describe(include='all')",
    "tune": READ
    + """
import lightgbm, mlflow
from sklearn.model_selection import cross_validate
kind = lightgbm.LGBMRegressor if y.dtype.kind == 'f' else lightgbm.LGBMClassifier
folds = cross_validate(kind(n_estimators=30, verbose=-1), t, y, cv=2, return_estimator=True)
joblib.dump(folds['estimator'], 'plain.joblib')
mlflow.set_tracking_uri('sqlite:///plain.db')
with mlflow.start_run():
    mlflow.log_metric('score', folds['test_score'].mean()); mlflow.log_artifact('plain.joblib')
""",
    "predict": READ
    + """
answers = sum(getattr(m, 'predict_proba', m.predict)(t) for m in joblib.load('plain.joblib')) / 2
pd.DataFrame(answers).to_csv('plain.csv')
""",
}
OURS = {
    "inspect": "inspect t.csv --target y",
    "tune": "tune p.yaml --data t.csv --target y --out run",
    "predict": "predict run t.csv --out ours.csv",
}


def seconds(call, repeats):
    call()
    started = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - started) / repeats


def rows_for(frame):
    import joblib

    frame.to_csv("t.csv", index=False)
    Path("p.yaml").write_text(json.dumps(PIPELINE))
    for name, command in OURS.items():
        ours, plain = (
            measure([*generated.COMMAND, *command.split()]),
            measure([sys.executable, "-c", PLAIN[name]]),
        )
        assert ours.code == plain.code == 0, ours.errors + plain.errors
        yield name, ours.seconds, plain.seconds, ours.peak_mb
    measure([*generated.COMMAND, "export", "run", "--format", "onnx", "--out", "model.onnx"])
    x, model, graph = (
        frame.drop(columns="y"),
        sweepwright.load("run"),
        sweepwright.load("model.onnx"),
    )
    typed, folds = (
        x.astype({name: "category" for name in x if x[name].dtype.kind == "O"}),
        joblib.load("plain.joblib"),
    )
    plain = seconds(lambda: [fold.predict(typed[:1]) for fold in folds], 10)
    record = x.iloc[0].to_dict()
    yield "one row, Python", seconds(lambda: model.predict(x[:1]), 10), plain, None
    yield "one row, ONNX", seconds(lambda: graph.predict(record), 10), plain, None
    with TestClient(create_app(graph)) as client:
        yield (
            "one row, HTTP",
            seconds(lambda: client.post("/predict", json={"rows": [record]}), 10),
            plain,
            None,
        )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("shapes", nargs="*", default=list(SHAPES), help=", ".join(SHAPES))
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
rows = []
for shape in parser.parse_args().shapes:
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        rows += [(shape, *row) for row in rows_for(SHAPES[shape]())]
table = pd.DataFrame(rows, columns=["table", "call", "seconds", "plain", "peak_mb"])
print(
    table.assign(ratio=table.seconds / table.plain).to_string(
        index=False, float_format="{:.3g}".format
    )
)

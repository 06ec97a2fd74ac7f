"""`drift`'s false alarms and finds, and `refit`'s time and error beside the sweep's."""

import argparse
import contextlib
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from generated import COMMAND
from processes import measure
from suite import read_suite

import sweepwright

HALVINGS, SHIFTED_ROWS = 10, 1000


def drift(table):
    frame, counts = pd.read_csv(table.path), Counter()
    kind = sweepwright.AutoRegressor if table.task == "regression" else sweepwright.AutoClassifier
    for seed in range(HALVINGS):
        x = frame.sample(frac=1, random_state=seed)
        y, half = x.pop(table.target), len(x) // 2
        trees = {"algorithms": {"lightgbm": {"n_estimators": 30}}, "validation": {"folds": 2}}
        model = kind(trials=1, pipeline=trees).fit(x[:half], y[:half]).model_
        counts.update(halves=1, alarms=model.drift(x[half:])["drifted"])
        ranked = model.feature_names_in_[np.argsort(-model.feature_importances_)]
        for name in [name for name in ranked[:3] if x[name].dtype.kind in "if"]:
            new = x[half : half + SHIFTED_ROWS]
            shift = (-1) ** seed * x[name].std() / 2
            first = model.drift(new.assign(**{name: new[name] + shift}))["columns"][0]
            counts.update(shifts=1, found=first["drifted"] and first["name"] == name)
    return counts


def refit(table, seconds):
    x, new, y, truth = table.split()
    x.assign(**{table.target: y}).to_csv("train.csv", index=False)
    tune = f"tune --target {table.target} --metric {table.metric} --time {seconds} --out old"
    took, errors = [], []
    for command in (tune, "refit old --out new"):
        outcome = measure([*COMMAND, *command.split(), "--data", "train.csv"])
        assert not outcome.code, outcome.errors
        model = sweepwright.load(command.split()[-1])
        predicted = model.predict(new) if table.task == "regression" else model.predict_proba(new)
        took.append(outcome.seconds)
        errors.append(table.error(truth, predicted))
    return {"sweep_s": took[0], "time": took[1] / took[0], "error": errors[1] / errors[0]}


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("job", choices=["drift", "refit"])
parser.add_argument("suite", type=Path)
parser.add_argument("--sets", nargs="+")
parser.add_argument("--seconds", default="60")
arguments, found = parser.parse_args(), {}
warnings.simplefilter("ignore")
for table in read_suite(arguments.suite.resolve(), arguments.sets):
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        found[table.name] = (
            drift(table) if arguments.job == "drift" else refit(table, arguments.seconds)
        )
    print(table.name, dict(found[table.name]), flush=True)
results = pd.DataFrame(found).T
print((results.sum() if arguments.job == "drift" else results.median()).to_string())

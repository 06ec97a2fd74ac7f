"""How near reasons are to exact Shapley values, and their time beside that of `shap`."""

import argparse
import math
import statistics
import time
from dataclasses import replace
from itertools import count, product
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
from generated import COMMAND
from processes import server
from suite import read_suite

import sweepwright
from sweepwright.data.schema import Rows
from sweepwright.models.background import Background

JUDGED_ROWS, TIMED_ROWS = 30, 1000


def error(found, exact):
    return np.abs(found - exact).sum() / np.abs(exact).sum()


def exact_values(model, row, background):
    width, output = len(row), model.explained_outputs(Rows(row[None]))[0]
    worth = {
        taken: model.outputs(Rows(np.where(taken, row, background)))[:, output].mean()
        for taken in product([False, True], repeat=width)
    }
    values = np.zeros(width)
    for taken, column in product(worth, range(width)):
        if not taken[column]:
            more = (*taken[:column], True, *taken[column + 1 :])
            values[column] += (worth[more] - worth[taken]) / math.comb(width - 1, sum(taken))
    return values / width


def converged(model, rows, background):
    """From 2,000 walks and their reverses, where all coalitions would take too long."""
    starts = np.tile(background, (-(-2000 // len(background)), 1))
    orders = np.random.default_rng(0).random(starts.shape).argsort(axis=1)
    return replace(model, background=Background(starts, {}, orders)).effects(rows)[:, :-1]


def narrow(suite, names):
    for table in read_suite(suite, names):
        x, new, y, _ = table.split()
        kind = (
            sweepwright.AutoRegressor if table.task == "regression" else sweepwright.AutoClassifier
        )
        model = kind(time_budget=10).fit(x.iloc[:, :8], y).model_
        rows, started = model.read(new[:4]), time.perf_counter()
        ours, seconds = model.effects(rows)[:, :-1], (time.perf_counter() - started) / len(rows)
        exact = np.array([exact_values(model, r, model.background.values) for r in rows.values])
        real = converged(model, rows, model.read(x[:4000]).values)
        print(
            f"{table.name}: {error(ours, exact):.1%} from exact values, {error(ours, real):.1%} "
            f"from those over the training rows; {1000 * seconds:.0f} ms a row",
            flush=True,
        )


def beside_shap(run, frame):
    import shap

    model = sweepwright.load(run)
    rows, background = model.read(frame[:TIMED_ROWS]), model.background.values
    judged, output = rows.take(slice(JUDGED_ROWS)), model.explained_outputs(rows)[0]
    exact, started = converged(model, judged, background), time.perf_counter()
    ours = error(model.effects(rows)[:JUDGED_ROWS, :-1], exact)
    print(f"ours: {ours:.1%} in {time.perf_counter() - started:.1f} s, {len(background)} walks")
    # It gets the rows encoded already, and a number for a missing value, which it cannot compare.
    explainer = shap.PermutationExplainer(
        lambda x: model.outputs(Rows(np.where(x == -1e30, np.nan, x)))[:, output],
        np.nan_to_num(background, nan=-1e30),
        seed=0,
    )
    values = np.nan_to_num(rows.values, nan=-1e30)
    for orders in count(1):
        options = {"max_evals": orders * (2 * values.shape[1] + 1), "silent": True}
        if (theirs := error(explainer(values[:JUDGED_ROWS], **options).values, exact)) <= ours:
            break
    started = time.perf_counter()
    explainer(values, **options)
    print(f"shap: {theirs:.1%} in {time.perf_counter() - started:.1f} s, with {orders} orders")


def over_http(run, frame):
    records = frame[:100].astype(object).where(frame.notna(), None).to_dict("records")
    with (
        server([*COMMAND, "serve", run], "/predict", {"rows": records[:1]}) as (port, _),
        httpx.Client(base_url=f"http://127.0.0.1:{port}") as client,
    ):
        replies = [client.post("/predict", json={"rows": [row], "reasons": 3}) for row in records]
    times = [1000 * reply.raise_for_status().elapsed.total_seconds() for reply in replies]
    print(f"HTTP: {statistics.median(times):.0f} ms a row, and at most {max(times):.0f}")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("source", type=Path, help="a suite folder, or a run")
parser.add_argument("names", nargs="+", help="the suite's tables, or a CSV file for the run")
arguments = parser.parse_args()
if (arguments.source / "suite.json").exists():
    narrow(arguments.source, arguments.names)
else:
    over_http(arguments.source, pd.read_csv(arguments.names[0]))
    beside_shap(arguments.source, pd.read_csv(arguments.names[0]))

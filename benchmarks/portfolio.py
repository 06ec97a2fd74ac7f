"""Derives the default sweep's starting points, in order of gain for the time.

It fits a pool of candidates on every table of a suite, keeps their predictions in a cache folder,
and then adds, one by one, the candidate that most improves the ensembles for its seconds.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import argparse
import hashlib
import json
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from candidates import candidate_pool
from suite import read_suite

from sweepwright.algorithms.registry import FAMILIES
from sweepwright.config.loading import load_pipeline
from sweepwright.core.clock import Timer
from sweepwright.core.errors import TrialError
from sweepwright.core.trial import Candidate, Trial
from sweepwright.data.parse_options import ParseOptions
from sweepwright.data.tables import Table
from sweepwright.ensemble.choice import choose_ensemble
from sweepwright.ensemble.library import ModelLibrary, TrialResult
from sweepwright.metrics.builtin import METRICS
from sweepwright.metrics.scorer import Scorer
from sweepwright.tasks.shared.preparing import profile_for_task
from sweepwright.tasks.tabular.dataset import prepare
from sweepwright.tasks.tabular.objective import TabularObjective
from sweepwright.tasks.tabular.splits import shuffled_splits
from sweepwright.tasks.tabular.starts import (
    read_portfolio,
    steps_for_later_rows,
    useless_steps,
    without_steps,
)
from sweepwright.tuning.objective import Job, JobResult

# Today's first entries stay: the cheapest model, so that there is always an answer, and the one
# that is safest on a large table, where few trials fit in.
FIXED = 2
SHORTLIST = 12
JUDGES = []
PARTS = {
    "networks": lambda c: c.algorithm == "neural_net",
    "LightGBM": lambda c: c.algorithm == "lightgbm",
    "extra trees": lambda c: c.algorithm == "extra_trees",
    "linear models": lambda c: c.algorithm == "linear",
    "periodic embeddings": lambda c: c.params.get("wave_frequency"),
    "SOAP": lambda c: c.params.get("optimizer") == "soap",
    "input noise": lambda c: c.params.get("input_noise"),
    "piecewise inputs": lambda c: c.steps.get("expansion") == "piecewise",
    "rotations": lambda c: c.steps.get("expansion") == "rotation",
    "engineered columns": lambda c: c.steps.get("engineered", "none") != "none",
    "a target transform": lambda c: c.steps.get("target_transform", "none") != "none",
}


class Bench:
    """One table, with its folds and its untouched third."""

    def __init__(self, table):
        x_train, x_test, y_train, y_test = table.split()
        pipeline = load_pipeline({"task": table.task, "data": {"target": table.target}}, {})
        frame = x_train.assign(**{table.target: y_train}).reset_index(drop=True)
        data = prepare(profile_for_task(Table.of(frame, pipeline.data), pipeline), pipeline)
        self.table, classes = table, len(data.target.classes)
        self.common, self.useless = steps_for_later_rows(data), useless_steps(data)
        self.test = data.schema.encode(data.schema.select(x_test))
        self.y_test = data.target.encode(y_test, ParseOptions()).astype(data.y.dtype)
        metric = METRICS["log_loss" if classes else "rmse"]
        splits = shuffled_splits(data.y, classes > 0, data.groups, 6, 0)
        self.objective = TabularObjective(
            data.schema,
            data.rows,
            data.y,
            classes,
            splits,
            FAMILIES,
            metric.loss,
            groups=data.groups,
            time=data.time_column,
        )
        # A fold or two of a large table hold rows enough to tell candidates apart.
        self.folds = 1 if len(data.y) > 25_000 else 2 if len(data.y) > 2000 else 4
        self.scorer = Scorer(
            metric, data.y[np.concatenate([s.valid for s in splits[: self.folds]])]
        )

    def run(self, candidate, seconds=1.5):
        steps = FAMILIES[candidate.algorithm].steps | self.common | candidate.steps
        if not self.useless["numbers"] and int(cache_name(candidate), 16) % 3:
            steps["numbers"] = "codes"  # as two starts in three do
        candidate = Candidate(candidate.algorithm, candidate.params, steps)
        seed = int(cache_name(candidate), 16) % 1000
        results, started = [], time.process_time()
        for fold in range(self.folds):
            results.append(
                self.objective.run(Job(seed, candidate, fold, seconds, True), Timer(seconds))
            )
        spent = (time.process_time() - started) / len(results)
        models = [result.artifact for result in results]
        tests = [
            model.predict(model.preprocessor.transform(self.test), self.test) for model in models
        ]
        return {
            "valid": np.vstack([result.output for result in results]),
            "test": np.mean(tests, axis=0),
            "seconds": spent,
            "cost": results[0].cost,
        }


def cache_name(candidate):
    return hashlib.sha256(candidate.key.encode()).hexdigest()[:12]


def with_relatives(table):
    """A table, and samples of it that stand in for the small and noisy tables that a suite
    lacks."""
    rows = len(pd.read_csv(table.path))
    samples = [(700, False), (1000, True)] * (rows > 4000) + [(5000, True)] * (rows > 15_000)
    return [table, *(table.sample(count, blurred) for count, blurred in samples)]


def collect(table, cache):
    warnings.simplefilter("ignore")
    bench, results = Bench(table), []
    for candidate in candidate_pool():
        path = cache / f"{table.name}-{cache_name(candidate)}.npz"
        if not path.exists():
            try:
                np.savez(path, **bench.run(without_steps(candidate, bench.useless)))
            except TrialError:  # it then gains nothing on this table
                np.savez(path, **results[0] | {"seconds": 1.0})
        results.append(dict(np.load(path)))
    return Judge(bench.scorer, replace(bench.scorer, truth=bench.y_test), results)


class Judge:
    """Tells the error, on one table, of the winner that a sweep makes of some candidates."""

    def __init__(self, valid, test, results):
        self.valid, self.test, self.entries, self.tests = valid, test, [], []
        for number, (candidate, result) in enumerate(zip(candidate_pool(), results, strict=True)):
            trial = Trial(number, candidate, "complete", valid.score(result["valid"]), 1.0)
            entry = TrialResult(trial, result["valid"], [JobResult(cost=float(result["cost"]))])
            ModelLibrary(valid.metric, valid).add(entry)  # which calibrates it
            self.entries.append(entry)
            self.tests.append(replace(entry, predictions=result["test"]).calibrated())
        self.seconds = np.array([float(result["seconds"]) for result in results])

    def log_error(self, chosen, stacks=True, ensemble=True):
        """The mean over the folds and the test rows, since either alone is noisy."""
        library = ModelLibrary(
            self.valid.metric, self.valid if ensemble else None, len(self.entries)
        )
        library.add(*(replace(self.entries[index]) for index in chosen))
        winner = choose_ensemble(library, self.valid, stacks)
        members = np.stack([self.tests[entry.trial.number] for entry, _ in winner.members], axis=1)
        tested = np.array([weight for _, weight in winner.members]) @ members
        if winner.stacker:
            tested = winner.stacker.apply(members, tested)
        errors = [error(self.valid, winner.cross_fitted), error(self.test, tested)]
        return float(np.average(np.log(errors), weights=[1, 3]))


def error(scorer, predictions):
    if predictions.shape[1] == 2:
        return 1 - replace(scorer, metric=METRICS["roc_auc"]).score(predictions)
    return scorer.score(predictions)


def adopt(judges):
    JUDGES[:] = judges


def mean_log_error(chosen, **options):
    return np.mean([judge.log_error(chosen, **options) for judge in JUDGES])


def derive(workers, count):
    chosen, candidates = list(range(FIXED)), candidate_pool()
    seconds = np.mean([judge.seconds for judge in JUDGES], axis=0)
    gains = np.full(len(candidates), np.inf)
    while len(chosen) < count:
        # Gains mostly shrink as the portfolio grows, so only the leaders are measured each time.
        gains[chosen] = -np.inf
        is_due = len(chosen) < 4 or len(chosen) % 6 == 0
        order = np.argsort(-gains / (seconds + seconds.mean()))
        others = order[: len(candidates) - len(chosen)][: None if is_due else SHORTLIST]
        errors = list(workers.map(mean_log_error, [chosen, *([*chosen, o] for o in others)]))
        gains[others] = errors[0] - np.array(errors[1:])
        best = int(others[np.argmax(gains[others] / (seconds[others] + seconds.mean()))])
        chosen.append(best)
        print(
            f"{gains[best]:.4f} in {seconds[best]:.2f} s: {candidates[best].key}", file=sys.stderr
        )
    return chosen


def print_worth(chosen):
    """The portfolio's error without each part, over its error with all, when time is no object."""
    candidates, whole = candidate_pool(), mean_log_error(chosen)
    errors = {
        "the ensemble": mean_log_error(chosen, ensemble=False),
        "the stacker": mean_log_error(chosen, stacks=False),
    }
    for part, uses in PARTS.items():
        errors[part] = mean_log_error([index for index in chosen if not uses(candidates[index])])
    for part, without in errors.items():
        print(f"Without {part}: {np.exp(without - whole):.3f}", file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", type=Path, nargs="+", help="only the first is also sampled")
    parser.add_argument("--without", nargs="+", default=[], help="tables to leave untouched")
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--count", type=int, default=32, help="0 keeps today's portfolio")
    arguments = parser.parse_args()
    arguments.cache.mkdir(exist_ok=True)
    first, *others = map(read_suite, arguments.suites)
    tables = [table for suite in others for table in suite if table.name not in arguments.without]
    tables += [each for table in first for each in with_relatives(table)]
    with ProcessPoolExecutor() as workers:
        adopt(list(workers.map(partial(collect, cache=arguments.cache), tables)))
    with ProcessPoolExecutor(initializer=adopt, initargs=[list(JUDGES)]) as workers:
        today = list(range(len(read_portfolio())))
        chosen = derive(workers, arguments.count) if arguments.count else today
    print_worth(chosen)
    candidates = candidate_pool()
    entries = ({k: v for k, v in asdict(candidates[index]).items() if v} for index in chosen)
    print("[\n" + ",\n".join(map(json.dumps, entries)) + "\n]")


if __name__ == "__main__":
    main()

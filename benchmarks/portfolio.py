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
from suite import read_suite

from sweepwright.algorithms.registry import FAMILIES
from sweepwright.config.loading import load_pipeline
from sweepwright.core.clock import Clock
from sweepwright.core.errors import TrialError
from sweepwright.core.metrics import METRICS
from sweepwright.core.results import Candidate
from sweepwright.core.scoring import Scorer
from sweepwright.data.notation import Notation
from sweepwright.data.prepare import prepare
from sweepwright.data.survey import survey_frame
from sweepwright.ensemble.selection import greedy_weights
from sweepwright.evaluation.problem import Unit
from sweepwright.evaluation.splits import shuffled_splits
from sweepwright.evaluation.supervised import SupervisedProblem
from sweepwright.tasks.supervised import useless_steps

# So that there is always an answer, the cheapest model goes first whatever it gains.
FIRST = Candidate("linear", {"alpha": 3.0}, {"scaling": "log"})


class Bench:
    """One table, with its folds and its untouched third."""

    def __init__(self, table):
        x_train, x_test, y_train, y_test = table.split()
        pipeline = load_pipeline({"task": table.task, "data": {"target": table.target}}, {})
        frame = x_train.assign(**{table.target: y_train}).reset_index(drop=True)
        data = prepare(survey_frame(frame, Notation(), pipeline), pipeline)
        self.table, classes = table, len(data.target.classes)
        self.useless = useless_steps(data)
        self.test = data.schema.encode(data.schema.select(x_test))
        self.y_test = data.target.encode(y_test, Notation()).astype(data.y.dtype)
        metric = METRICS["log_loss" if classes else "rmse"]
        splits = shuffled_splits(data.y, classes > 0, data.groups, 6, 0)
        self.problem = SupervisedProblem(
            data.schema,
            data.rows,
            data.y,
            classes,
            splits,
            FAMILIES,
            metric.loss,
            groups=data.groups,
        )
        # Two folds of a large table hold rows enough to tell candidates apart.
        self.folds = 2 if len(data.y) > 8000 else 3 if len(data.y) > 2000 else 6
        self.scorer = Scorer(
            metric, data.y[np.concatenate([s.valid for s in splits[: self.folds]])]
        )

    def run(self, candidate, folds=None, seconds=2.0):
        steps = FAMILIES[candidate.algorithm].steps | candidate.steps
        candidate = Candidate(candidate.algorithm, candidate.params, steps)
        seed = int(cache_name(candidate), 16) % 1000
        outcomes, started = [], time.process_time()
        for fold in range(folds or self.folds):
            outcomes.append(
                self.problem.evaluate(Unit(seed, candidate, fold, seconds, True), Clock(seconds))
            )
        spent = (time.process_time() - started) / len(outcomes)
        tests = [o.model.predict_matrix(o.model.features.transform(self.test)) for o in outcomes]
        return {
            "valid": np.vstack([outcome.predictions for outcome in outcomes]),
            "test": np.mean(tests, axis=0),
            "seconds": spent,
            "cost": outcomes[0].cost,
        }


def cache_name(candidate):
    return hashlib.sha256(candidate.key.encode()).hexdigest()[:12]


def candidate_pool():
    """Seeded random draws from each family, and a few chosen by hand."""
    generator = np.random.default_rng(0)

    def draw(algorithm, count, params, steps):
        def pick(table):
            return {name: values[generator.integers(len(values))] for name, values in table.items()}

        return [Candidate(algorithm, pick(params), pick(steps)) for _ in range(count)]

    bends = {"target_transform": ["none", "none", "sqrt", "log"]}
    networks = {
        "learning_rate": [0.006, 0.012, 0.02, 0.03],
        "dropout": [0.0, 0.05, 0.1, 0.2, 0.35],
        "epochs": [25, 50, 100, 200],
        "width": [64, 128, 128, 256],
        "layers": [2, 2, 3],
        "weight_decay": [0.02, 0.1, 0.3],
        "activation": ["relu", "silu", "silu"],
        "input_gates": [True, False],
    }
    inputs = {"scaling": ["robust", "log"], "expansion": ["none", "piecewise"]}
    boosters = {
        "num_leaves": [4, 8, 16, 31, 63, 127],
        "learning_rate": [0.03, 0.06, 0.1],
        "min_child_samples": [2, 5, "auto", 40],
        "colsample_bytree": [0.25, 0.4, 0.6, 0.9],
        "subsample": [0.7, 0.85, 1.0],
        "reg_lambda": [0.1, 1.0, 10.0],
        "extra_trees": [False, True],
    }
    columns = {"engineered": ["none", "all"], "expansion": ["none", "none", "rotation"]}
    forests = {
        "n_estimators": [40],
        "max_features": [0.3, 0.6, 0.9],
        "min_samples_leaf": ["auto", "auto", 4],
    }
    quick_net = {"activation": "silu", "learning_rate": 0.015, "dropout": 0.05}
    return [
        FIRST,
        Candidate(
            "linear",
            {"alpha": 30.0},
            {"scaling": "log", "expansion": "piecewise", "engineered": "crosses"},
        ),
        Candidate("linear", {"alpha": 0.1}, {"scaling": "standard"}),
        Candidate("linear", {"alpha": 10.0, "degree": 2}, {"scaling": "log"}),
        Candidate("lightgbm"),
        Candidate("lightgbm", {"colsample_bytree": 0.4}, {"engineered": "all"}),
        Candidate("neural_net", quick_net, {"scaling": "log"}),
        Candidate(
            "neural_net",
            quick_net,
            {"scaling": "log", "expansion": "piecewise", "engineered": "crosses"},
        ),
        Candidate("extra_trees", {"n_estimators": 40}),
        *draw("neural_net", 28, networks, inputs | bends | {"engineered": ["none", "crosses"]}),
        *draw("lightgbm", 22, boosters, columns | bends),
        *draw("extra_trees", 4, forests, columns),
        *draw("random_forest", 1, forests, columns),
    ]


def collect(table, cache):
    """Returns the metric, the truth of the folds and of the test rows, and all results."""
    warnings.simplefilter("ignore")
    bench, results = Bench(table), []
    for candidate in candidate_pool():
        path = cache / f"{table.name}-{cache_name(candidate)}.npz"
        if not path.exists():
            try:
                np.savez(path, **bench.run(candidate.without_steps(bench.useless)))
            except TrialError:  # it then gains nothing on this table
                np.savez(path, **results[0] | {"seconds": 1.0})
        results.append(dict(np.load(path)))
    return bench.scorer.metric.name, bench.scorer.truth, bench.y_test, results


class Judge:
    """Tells the error of the ensemble of some candidates on one table."""

    def __init__(self, metric, valid_truth, test_truth, results):
        self.valid, self.test = (
            Scorer(METRICS[metric], valid_truth),
            Scorer(METRICS[metric], test_truth),
        )
        self.valid_values = np.stack([self.valid.values(result["valid"]) for result in results])
        self.results = results
        self.seconds = np.array([float(result["seconds"]) for result in results])

    def log_error(self, chosen):
        """The mean over the folds and the test rows, since either alone is noisy."""
        weights = greedy_weights(self.valid, self.valid_values[chosen])
        errors = []
        for scorer, part in ((self.valid, "valid"), (self.test, "test")):
            blend = sum(
                self.results[c][part] * w for c, w in zip(chosen, weights, strict=True) if w
            )
            if blend.shape[1] == 2:
                errors.append(1 - replace(scorer, metric=METRICS["roc_auc"]).score(blend))
            else:
                errors.append(scorer.score(blend))
        return float(np.mean(np.log(errors)))


def derive(judges, count):
    chosen, pool = [0], candidate_pool()
    # A candidate's time counts on the tables where time is short.
    seconds = np.mean([judge.seconds for judge in judges], axis=0)
    while len(chosen) < count:
        now = np.mean([judge.log_error(chosen) for judge in judges])
        others = [place for place in range(len(pool)) if place not in chosen]
        gains = np.array(
            [
                now - np.mean([judge.log_error([*chosen, other]) for judge in judges])
                for other in others
            ]
        )
        best = int(np.argmax(gains / (seconds[others] + seconds.mean())))
        chosen.append(others[best])
        print(
            f"{gains[best]:.4f} in {seconds[chosen[-1]]:.2f} s: {pool[chosen[-1]].key}",
            file=sys.stderr,
        )
    return [pool[place] for place in chosen]


def print_worth(judges, portfolio):
    """The portfolio's error without each part, over its error with all, when time is no object."""
    pool = candidate_pool()
    chosen = [pool.index(candidate) for candidate in portfolio]

    def error(places):
        return np.exp(np.mean([judge.log_error(places) for judge in judges]))

    parts = {name: ("algorithm", name) for name in dict.fromkeys(c.algorithm for c in portfolio)}
    parts |= {"piecewise": ("expansion", "piecewise"), "rotation": ("expansion", "rotation")}
    for part, (key, value) in parts.items():
        kept = [
            p
            for p in chosen
            if (pool[p].steps | {"algorithm": pool[p].algorithm}).get(key) != value
        ]
        print(f"Without {part}: {error(kept) / error(chosen):.3f}", file=sys.stderr)
    for step in ("engineered", "target_transform"):
        kept = [place for place in chosen if pool[place].steps.get(step, "none") == "none"]
        print(f"Without {step}: {error(kept) / error(chosen):.3f}", file=sys.stderr)
    best = np.exp(
        np.mean(
            [
                j.log_error([chosen[j.valid.losses(j.valid_values[chosen]).mean(axis=1).argmin()]])
                for j in judges
            ]
        )
    )
    print(f"Without the ensemble: {best / error(chosen):.3f}", file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--count", type=int, default=22)
    arguments = parser.parse_args()
    arguments.cache.mkdir(exist_ok=True)
    tables = sorted(read_suite(arguments.suite), key=lambda table: -table.path.stat().st_size)
    with ProcessPoolExecutor() as workers:
        collected = list(workers.map(partial(collect, cache=arguments.cache), tables))
    judges = [Judge(*table) for table in collected]
    portfolio = derive(judges, arguments.count)
    print_worth(judges, portfolio)
    entries = ({k: v for k, v in asdict(c).items() if v} for c in portfolio)
    print("[\n" + ",\n".join(map(json.dumps, entries)) + "\n]")


if __name__ == "__main__":
    main()

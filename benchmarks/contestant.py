"""Fits one system on one table and prints its figures as JSON. `compare.py` starts it."""

import json
import statistics
import sys
import time
import timeit
from pathlib import Path

import numpy as np
from suite import read_suite


def autogluon(table, budget, preset):
    from autogluon.tabular import TabularPredictor

    def fit(x, y):
        predictor = TabularPredictor(
            table.target, problem_type=table.task, eval_metric=table.metric, path="ag", verbosity=0
        )
        return predictor.fit(x.assign(**{table.target: y}), time_limit=budget, presets=preset)

    def describe(predictor):
        predictor.persist()  # without this, each prediction reads the models from disk
        score = predictor.leaderboard().set_index("model").score_val[predictor.model_best]
        claimed = 1 - score if table.task == "binary" else -score

        def predict(x):
            if table.task == "regression":
                return predictor.predict(x).to_numpy()
            return predictor.predict_proba(x).sort_index(axis=1).to_numpy()

        return predict, {"claimed": float(claimed)}

    return fit, describe


def flaml(table, budget, _):
    from flaml import AutoML

    def fit(x, y):
        model = AutoML()
        task = "regression" if table.task == "regression" else "classification"
        model.fit(x, y, task=task, metric=table.metric, time_budget=budget, verbose=0)
        return model

    def describe(model):
        predict = model.predict if table.task == "regression" else model.predict_proba
        return predict, {"claimed": float(model.best_loss)}

    return fit, describe


def sweepwright(table, budget, settings):
    from sweepwright import AutoClassifier, AutoRegressor

    estimator = AutoRegressor if table.task == "regression" else AutoClassifier
    options = json.loads(settings or "{}")

    def fit(x, y):
        return estimator(time_budget=budget, metric=table.metric, **options).fit(x, y)

    def describe(model):
        predict = model.predict if table.task == "regression" else model.predict_proba
        estimate = model.summary_["estimate"]
        errors = {k: 1 - v if table.task == "binary" else v for k, v in estimate.items()}
        return predict, {
            "claimed": errors["value"],
            "interval": sorted([errors["low"], errors["high"]]),
            "trials": model.summary_["trials"],
            "failures": model.summary_["failures"],
            "members": model.summary_["members"],
        }

    return fit, describe


SYSTEMS = {"autogluon": autogluon, "flaml": flaml, "sweepwright": sweepwright}


def seconds_for_one_row(predict, x):
    durations = []
    for position in range(15):
        row = x.iloc[[position]]
        started = time.perf_counter()
        predict(row)
        durations.append(time.perf_counter() - started)
    return statistics.median(durations)


def sampling_error(table, truth, predicted):
    """The standard error of the test score, from resampling the test rows within each class."""
    generator = np.random.default_rng(0)
    strata = np.zeros(len(truth)) if table.task == "regression" else truth
    parts = [np.flatnonzero(strata == value) for value in np.unique(strata)]
    draws = (np.concatenate([generator.choice(p, len(p)) for p in parts]) for _ in range(40))
    return float(np.std([table.error(truth[rows], predicted[rows]) for rows in draws], ddof=1))


def through_onnx(model, x, predicted):
    from sweepwright.export.onnx_check import checked_graph

    rows = model.read(x)
    graph, session, _ = checked_graph(model, rows.values)
    is_number = predicted.ndim == 1
    output = ["prediction" if is_number else "probabilities"]
    theirs = session.run(output, model.schema.onnx_feed(rows))[0].reshape(predicted.shape)
    feeds = [model.schema.onnx_feed(rows.take(slice(row, row + 1))) for row in range(100)]
    return {
        "onnx_difference": float(
            np.max(np.abs(theirs - predicted) / (np.abs(predicted) + 1e-30 if is_number else 1))
        ),
        "onnx_one_row": statistics.median(
            timeit.timeit(lambda feed=feed: session.run(output, feed), number=1) for feed in feeds
        ),
        "onnx_mb": len(graph) / 2**20,
    }


def main(folder, name, system, budget, split):
    (table,) = read_suite(folder, [name])
    x_train, x_test, y_train, y_test = table.split(int(split))
    family, _, variant = system.partition("/")
    fit, describe = SYSTEMS[family](table, float(budget), variant)
    started = time.perf_counter()
    model = fit(x_train, y_train)
    seconds = time.perf_counter() - started
    predict, figures = describe(model)
    predicted = np.asarray(predict(x_test), dtype=float)
    Path("predicted").touch()  # what follows is not part of the job whose memory is measured
    if family == "sweepwright":
        figures |= {} if variant else through_onnx(model.model_, x_test, predicted)
        if table.task == "regression":
            lower, upper = model.predict_interval(x_test, 0.9).T
            figures["coverage"] = float(y_test.between(lower, upper).mean())
        codes = y_test if table.task == "regression" else y_test.factorize(sort=True)[0]
        figures["test_noise"] = sampling_error(table, np.asarray(codes), predicted)
    figures |= {
        "error": table.error(y_test, predicted),
        "seconds": seconds,
        "one_row": seconds_for_one_row(predict, x_test),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])

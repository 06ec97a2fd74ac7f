"""Bayesian against random search: one space with no starting points, the same trial count."""

import argparse

from suite import geometric_mean, read_suite

from sweepwright import AutoClassifier, AutoRegressor

SPACE = {
    "lightgbm": {
        "n_estimators": 40,
        "learning_rate": {"low": 0.005, "high": 0.5, "log": True},
        "num_leaves": {"low": 2, "high": 64, "log": True},
        "min_child_samples": {"low": 2, "high": 200, "log": True},
        "colsample_bytree": {"low": 0.1, "high": 1},
        "reg_lambda": {"low": 0.01, "high": 100, "log": True},
    }
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("suite")
parser.add_argument("--trials", type=int, default=30)
parser.add_argument("--rows", type=int, default=2000)
arguments = parser.parse_args()
ratios = []
for table in read_suite(arguments.suite):
    x_train, x_test, y_train, y_test = table.split()
    kind = AutoRegressor if table.task == "regression" else AutoClassifier
    errors = {}
    for method in ("bayes", "random"):
        model = kind(
            metric=table.metric,
            trials=arguments.trials,
            search=method,
            algorithms=SPACE,
            ensemble=False,
            pipeline={"validation": {"folds": 3}},
        )
        model.fit(x_train[: arguments.rows], y_train[: arguments.rows])
        score = model.summary_["winner"]["score"]
        predicted = (
            model.predict(x_test) if table.task == "regression" else model.predict_proba(x_test)
        )
        errors[method] = (
            1 - score if table.task == "binary" else score,
            table.error(y_test, predicted),
        )
    ratios.append([bayes / random for bayes, random in zip(*errors.values(), strict=True)])
    print(f"{table.name:16} validation {ratios[-1][0]:.3f}  test {ratios[-1][1]:.3f}", flush=True)
for name, column in zip(("validation", "test"), zip(*ratios, strict=True), strict=True):
    wins = sum(ratio < 1 for ratio in column)
    print(
        f"Bayesian / random, {name} error: {geometric_mean(column):.3f}, "
        f"lower on {wins} of {len(column)}"
    )

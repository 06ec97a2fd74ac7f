"""A summary in plain sentences, for the terminal and the report."""

import shlex
from typing import Any

from sweepwright.core.figures import number

Summary = dict[str, Any]
_MEANINGS = {
    "roc_auc": "1 is perfect and 0.5 is chance",
    "rmse": "the typical error, in the target's units",
    "mae": "the average error, in the target's units",
    "mape": "the average error as a share of the true value",
    "r2": "1 is perfect and 0 is no better than the average",
    "cost": "the average cost of errors for each row",
    "separation": "1 is perfectly apart and 0 is chance",
}


def settings_text(row: dict[str, Any]) -> str:
    settings = ", ".join(
        f"{key}={number(value) if isinstance(value, float) else value}"
        for key, value in row["params"].items()
    )
    return f"{row['reason']}; {settings}" if row["reason"] else settings


def winner(summary: Summary) -> str:
    best = summary["winner"]
    if best["trial"] is not None:
        return f"{best['algorithm']} (trial {best['trial']})"
    shares: dict[str, float] = {}
    for member in summary["members"]:
        shares[member["algorithm"]] = shares.get(member["algorithm"], 0) + member["weight"]
    parts = ", ".join(
        f"{name} {share:.0%}"
        for name, share in sorted(shares.items(), key=lambda pair: -pair[1])
        if share
    )
    return f"an ensemble of {len(summary['members'])} trials ({parts})"


def how_good(summary: Summary) -> str:
    metric, estimate = summary["metric"], summary["estimate"]
    meaning = (
        _MEANINGS.get(metric) or f"{'higher' if summary['higher_is_better'] else 'lower'} is better"
    )
    likely = f"likely between {number(estimate['low'])} and {number(estimate['high'])}"
    if summary["task"] == "clustering":
        return (
            f"The best grouping has {summary['clusters']} clusters, "
            f"with a {metric} of {number(estimate['value'])} ({meaning}), {likely}."
        )
    where = "future times" if summary["task"] == "forecasting" else "new rows"
    others = summary.get("other_splits", [])
    if others:
        where += " " + " and ".join(_rows_of(other)[0] for other in others)
    sentences = [
        f"On {where}, expect {metric} of about {number(estimate['value'])} ({meaning}), {likely}."
    ]
    for other in others:
        result = f"expect about {number(other['score'])}"
        if other["score"] is None:
            result = f"it may be far worse; set validation.{other['split']} to score that"
        sentences.append(f"On {_rows_of(other)[1]}, {result}.")
    return " ".join(sentences)


def _rows_of(other: Summary) -> tuple[str, str]:
    """The rows that the shuffled score holds for, and those that the other split's does."""
    column = repr(other["column"])
    if other["split"] == "group":
        return f"with a {column} that is in this table", f"unseen values of {column}"
    return f"from this table's span of {column}", f"rows that are later by {column}"


def against_what(summary: Summary) -> str:
    baseline = f"the baseline of {number(summary['baseline'])}, from {summary['baseline_name']}"
    if summary["task"] == "clustering":
        verdict = (
            "That is clearly above"
            if summary["beats_baseline"]
            else "The table has no real groups: that is not clearly above"
        )
        return f"{verdict} {baseline}."
    others = summary.get("other_splits", [])
    subject = "The first" if others else "That"
    if not summary["beats_baseline"]:
        return (
            f"{subject} does not beat {baseline}, by more than chance: do not rely on this model."
        )
    sentences = [f"{subject} beats {baseline}."]
    sign = 1 if summary["higher_is_better"] else -1
    for other in others:
        if other["score"] is not None and sign * other["score"] <= sign * summary["baseline"]:
            sentences.append(f"On {_rows_of(other)[1]}, the model does not.")
    return " ".join(sentences)


def what_to_watch(summary: Summary) -> str:
    if open_findings := [finding for finding in summary["findings"] if not finding["handled"]]:
        return f"Watch out: {open_findings[0]['message']}"
    if summary["task"] == "clustering":
        return (
            "Watch out: the groups follow the columns that you gave, "
            "so leave out those that should not count."
        )
    if summary["task"] == "forecasting":
        return "Watch out: the forecast takes for granted that the past's patterns go on."
    if summary["rows"] < 500:
        return (
            f"Watch out: {summary['rows']} rows are few, "
            "so more data would likely help more than more time."
        )
    return "The audit leaves nothing open; the score holds as long as new rows resemble these."


def further_scores(summary: Summary) -> list[str]:
    metric, sentences = summary["metric"], []
    if runner_up := summary["runner_up"]:
        verdict = "is better than" if runner_up["differs"] else "does not really differ from"
        sentences.append(
            f"The winner {verdict} the runner-up, "
            f"{runner_up['algorithm']} (trial {runner_up['trial']})."
        )
    for key, name in (("holdout", "untouched holdout"), ("test", "test file")):
        if key in summary:
            sentences.append(
                f"On the {name} ({summary[key]['rows']:,} rows), "
                f"{metric} is {number(summary[key]['score'])}."
            )
    if abs(summary.get("threshold", 0.5) - 0.5) > 1e-9:
        sentences.append(
            f"It predicts {summary['positive']!r} when that probability is over "
            f"{summary['threshold']:.3g}."
        )
    return sentences + _mishaps(summary)


def _mishaps(summary: Summary) -> list[str]:
    sentences = [summary["late"]] if summary.get("late") else []
    if numbers := summary.get("not_refitted"):
        trials = f"trial{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"
        unseen = "some of the rows" if summary["task"] == "clustering" else "the latest rows"
        sentences.append(
            f"The last fit of {trials}, on all rows, did not finish. The model holds a fold's fit "
            f"instead, which has not seen {unseen}; `sweepwright resume` with --time fits it again."
        )
    if summary.get("cut_short"):
        sentences.append(
            "The deadline stopped the winner's last fit early, so it may do worse than this; "
            "`sweepwright resume` with --time fits it again."
        )
    return sentences + summary.get("skipped", [])


def equation(summary: Summary) -> str | None:
    if "coefficients" not in summary or len(summary["coefficients"]) > 30:
        return None
    left = (
        summary["target"]
        if summary["task"] == "regression"
        else f"log odds of {summary['classes'][1]}, before calibration"
    )
    terms = (
        f" {'-' if value < 0 else '+'} {abs(value):.6g} × [{name}]"
        for name, value in summary["coefficients"].items()
    )
    floor = "" if summary.get("least") is None else f", and at least {summary['least']:g}"
    return f"{left} = {summary['intercept']:.6g}{''.join(terms)}{floor}"


def next_steps(summary: Summary) -> list[tuple[str, str]]:
    run = shlex.quote(summary["run"])
    rows = "future.csv" if summary["task"] == "forecasting" else "new.csv"
    shipping = (
        "mlflow --out model"
        if summary["task"] in ("clustering", "forecasting")
        else "onnx --out model.onnx"
    )
    steps = [
        (f"sweepwright predict {run} {rows} --out predictions.csv", "answer a file"),
        (f"sweepwright export {run} --format {shipping}", "ship the model"),
        (f"sweepwright serve {run}", "answer over HTTP"),
        (f"sweepwright leaderboard {run}", "compare the trials; report.html there explains them"),
        (
            f"sweepwright resume {run}"
            + ("" if summary["status"] == "interrupted" else " --time 60s"),
            "search further",
        ),
    ]
    return steps + (
        [(f"sweepwright ui {run}", "browse in MLflow")] if summary["mlflow_run_id"] else []
    )

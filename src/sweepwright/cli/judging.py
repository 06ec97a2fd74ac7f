"""Commands that tell how good a model is on new rows."""

from typing import Annotated, Any

from typer import Argument, Exit, Option

from sweepwright.cli.options import (
    File,
    Json,
    Metric,
    Model,
    Sets,
    Threshold,
    Trust,
    deciding_model,
    load_model,
    opened,
)
from sweepwright.cli.output import show, show_json, show_table
from sweepwright.core.figures import number, with_range
from sweepwright.core.terminal import tell


def evaluate(
    model: Model,
    file: File,
    by: Annotated[str | None, Option(help="Compare the groups of this column.")] = None,
    threshold: Threshold = None,
    metric: Metric = None,
    sets: Sets = None,
    trust: Trust = "",
    as_json: Json = False,
) -> None:
    """Score a model on a file that holds the target."""
    from sweepwright.api import judging
    from sweepwright.metrics.decisions import in_words, top_table

    loaded = deciding_model(model, trust, threshold, sets)
    with opened(file, sets) as (path, reading):
        result = judging.evaluate(loaded, path, by=by, metric=metric, reading=reading, tell=tell)
    if as_json:
        return show_json(result)
    show(f"{result['metric']} is {_score(result)} on {result['rows']:,} rows.")
    if promised := result["promised"]:
        verdict = "The model keeps that." if promised["kept"] else "It now does clearly worse."
        verdict = "" if result["is_training_data"] else verdict
        show(f"The sweep promised {with_range(*list(promised.values())[:3])}. {verdict}".strip())
    if found := result.get("decisions"):
        show(in_words(found, loaded.target.name, result["positive"]) + "\n")
        header, *rows = top_table(found)
        show_table(header, rows)
    show("")
    scores = [(name, number(score)) for name, score in result["metrics"].items()]
    show_table(("metric", "score"), scores)
    if by is not None:
        _show_groups(result)


def compare(
    model_a: Annotated[str, Argument(metavar="MODEL_A", help="Such as the model in use.")],
    model_b: Annotated[str, Argument(metavar="MODEL_B", help="Such as a refitted one.")],
    file: File,
    metric: Metric = None,
    sets: Sets = None,
    trust: Trust = "",
    as_json: Json = False,
) -> None:
    """Score two models on the same labelled rows, and say whether one is really better."""
    from sweepwright.api import judging

    a, b = (deciding_model(model, trust, None, sets) for model in (model_a, model_b))
    with opened(file, sets) as (path, reading):
        result = judging.compare(a, b, path, metric=metric, reading=reading, tell=tell)
    if as_json:
        return show_json(result)
    scores = [("a", model_a, number(result["a"])), ("b", model_b, number(result["b"]))]
    show_table(("", "model", result["metric"]), scores)
    show(f"\nOn {result['rows']:,} rows, b less a is {with_range(*result['difference'].values())}.")
    better = result["better"]
    show(f"Model {better} is better." if better else "These rows cannot tell which is better.")


def drift(
    model: Model,
    file: File,
    check: Annotated[bool, Option("--check", help="Exit with 3 if there is drift.")] = False,
    sets: Sets = None,
    trust: Trust = "",
    as_json: Json = False,
) -> None:
    """Compare new rows with the training data. They need no target."""
    from sweepwright.api import judging

    loaded = load_model(model, trust)
    with opened(file, sets) as (path, reading):
        report = judging.drift(loaded, path, reading)
    drifted = [column for column in report["columns"] if column["drifted"]]
    if as_json:
        show_json(report)
    elif drifted:
        show(f"In {report['rows']:,} rows, these columns have drifted, the most harmful first:\n")
        rows = [(c["name"], f"{c['importance']:.0%}", c["change"]) for c in drifted]
        show_table(("column", "importance", "change"), rows)
        show("\nIf that is no fault in the file, `sweepwright refit` the model on recent rows.")
    else:
        show(f"No drift: these {report['rows']:,} rows are like the training data.")
    if check and drifted:
        raise Exit(3)


def _score(entry: dict[str, Any]) -> str:
    return with_range(entry["score"], entry["low"], entry["high"])


def _show_groups(result: dict[str, Any]) -> None:
    groups = result["groups"]
    measures = [key for key in groups[0] if key.endswith("_rate") or key == "calibration"]
    rows = [
        [group["value"], f"{group['rows']:,}", _score(group)]
        + [with_range(*group[key].values()) if group[key] else "-" for key in measures]
        for group in groups
    ]
    show("")
    show_table([result["by"], "rows", result["metric"], *measures], rows)
    show("\nCalibration is the mean prediction less the truth. In brackets are 95% intervals.")
    for difference in result["differences"]:
        show(difference["message"])
    if not result["differences"]:
        show("No group differs from the others by more than chance.")

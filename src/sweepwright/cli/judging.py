"""Commands that tell how good a model is on new rows."""

from typing import Annotated, Any

from typer import Option

from sweepwright.cli.options import (
    File,
    Json,
    Metric,
    Model,
    Sets,
    Threshold,
    Trust,
    deciding_model,
    reading_from,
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

    loaded, reading = deciding_model(model, trust, threshold, sets), reading_from(sets)
    result = judging.evaluate(loaded, file, by=by, metric=metric, reading=reading, tell=tell)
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

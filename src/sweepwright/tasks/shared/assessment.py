"""Scores a fitted model on a labelled table."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from sweepwright.config.pipeline import Reading
from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError
from sweepwright.core.task_type import TaskType
from sweepwright.data.files import TableFile
from sweepwright.data.parse_options import Style
from sweepwright.data.parsing import read_column
from sweepwright.data.schema import Rows, Schema, stray_notes
from sweepwright.data.target import Target
from sweepwright.metrics.builtin import METRICS, Metric, bias, cost_metric, inverse_scales
from sweepwright.metrics.lookup import find_metric, scorer_names
from sweepwright.metrics.scorer import Scorer

Tell = Callable[[str], None]


def read_labelled(
    schema: Schema,
    target: Target,
    weight_column: str | None,
    path: Path,
    reading: Reading,
    tell: Tell,
) -> tuple[Rows, Array, Array | None]:
    """A file's rows that have a target, with that target and their weights.

    Parameters
    ----------
    weight_column : used if the file has it. Rows without a positive weight are then left out.
    tell : is given each note on how the file was read.
    """
    table = TableFile(path, reading, schema.expected()).read()
    columns, cells = table.columns, schema.select(table.columns, table.repeated)
    y = target.read(table, schema, cells)
    known = ~np.isnan(y)
    weight = None
    if weight_column and (weights := schema.cells_of(weight_column, columns)) is not None:
        weight = read_column(weights, Style(weight_column, "numeric"), table.parse_options).values
        known &= weight > 0
    elif weight_column:
        tell(f"{path.name} has no column {weight_column!r}, so its rows all count the same.")
    if not known.any():
        raise InputError(
            f"No row of {path} has a value in {target.name!r}. Fill it in, or use predict."
        )
    rows = schema.encode(cells, table.parse_options)
    for note in [*(finding.message for finding in table.findings), *stray_notes(rows.strays)]:
        tell(f"{path.name}: {note}")
    truth = y[known].astype(int if len(target.classes) else float)
    return rows.take(known), truth, None if weight is None else weight[known]


def score_model(
    model: Any, metric: Metric, outputs: Array, y: Array, weight: Array | None
) -> float | None:
    """The score of a model's `outputs` against `y`, or None if it is not finite."""
    scorer = Scorer(metric, y, weight, model.target.positive)
    score = scorer.score(outputs, getattr(model, "class_weights", None))
    return score if math.isfinite(score) else None


def evaluate(
    model: Any, path: Path, reading: Reading, metric_name: str | None, tell: Tell
) -> dict[str, Any]:
    """A model's scores on a labelled file, by every built-in metric of its task.

    Parameters
    ----------
    metric_name : the main metric, by default the one that the model was tuned for. A user's own
        metric runs only when named again, since a model file must not run code.
    tell : is given each note on how the file was read.
    """
    if not hasattr(model, "target"):
        raise InputError("A clustering model has no target to be scored on. Use predict.")
    rows, y, weight = read_labelled(
        model.schema, model.target, model.about.get("weight"), path, reading, tell
    )
    metrics = {name: metric for name, metric in METRICS.items() if model.task in metric.tasks}
    if costs := model.about.get("costs"):
        metrics["cost"] = cost_metric(**costs)
    if not metric_name and model.about["metric"] in [*metrics, *scorer_names()]:
        metric_name = model.about["metric"]
    chosen = metrics.get(metric_name or "")
    if not chosen:
        target, is_stated = model.target, model.about.get("positive") is not None
        chosen = find_metric(metric_name, model.task, target.classes, target.positive, is_stated)
    metrics[chosen.name] = chosen
    outputs = model.outputs(rows)
    if model.task is TaskType.FORECASTING:
        rows, scores = _forecast_scores(model, metrics, rows, outputs, y, tell)
    else:
        scores = {
            name: score_model(model, metric, outputs, y, weight) for name, metric in metrics.items()
        }
    overview = {
        "rows": len(rows),
        "metric": chosen.name,
        "score": scores[chosen.name],
        "metrics": scores,
    }
    return overview | scores


def _forecast_scores(
    model: Any, metrics: dict[str, Metric], rows: Rows, outputs: Array, y: Array, tell: Tell
) -> tuple[Rows, dict[str, float | None]]:
    """The rows that have a forecast, and their scores and bias."""
    is_answered = ~np.isnan(outputs[:, 0])
    if not is_answered.any():
        raise InputError("The model has no forecast for any of these series. Check their names.")
    if not is_answered.all():
        tell(f"{(~is_answered).sum():,} rows of new or ended series are not scored.")
    rows, outputs, y = rows.take(is_answered), outputs[is_answered], y[is_answered]
    series, naive_errors = model.series_of(rows)
    scores: dict[str, float | None] = {}
    for name, metric in metrics.items():
        weight = inverse_scales(naive_errors, metric.loss) if metric.is_scaled else None
        score = Scorer(metric, y, weight, groups=series).score(outputs)
        scores[name] = score if math.isfinite(score) else None
    return rows, scores | {"bias": bias(y, outputs[:, 0])}

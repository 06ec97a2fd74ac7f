"""The report's parts that explain a few rows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from sweepwright.core.arrays import Array, sample_rows
from sweepwright.core.figures import number
from sweepwright.core.task_type import TaskType
from sweepwright.data.schema import Rows
from sweepwright.tasks.charts import Context, Part
from sweepwright.tasks.tabular.column_charts import predicted_name

SAMPLE, REASONS, LEAST_BACKGROUND = 100, 5, 4
PLACES = {"A high one": 0.97, "A middling one": 0.5, "A low one": 0.03}


def row_parts(context: Context, model: Any, rows: Rows) -> Iterator[Part]:
    """The main reasons for a high, a middling and a low prediction among the training rows."""
    rows = rows.take(sample_rows(len(rows), SAMPLE))
    outputs = model.explained_outputs(rows)
    predictions = model.outputs(rows)[np.arange(len(rows)), outputs]
    chosen = np.argsort(predictions)[[int(place * len(rows)) for place in PLACES.values()]]
    # Half of the time left, for two walks from each background row.
    walks = 2 * len(PLACES) * len(model.schema.inputs) * model.ensemble.cost() / 1e6
    count = int(np.clip(context.timer.left / 2 / walks, LEAST_BACKGROUND, 1e6))
    all_effects = replace(model, background=model.background.first(count)).effects(
        rows.take(chosen)
    )
    shown = "{:.0%}".format if model.task.has_classes else number
    for title, row, (*effects, base) in zip(PLACES, chosen, all_effects, strict=True):
        note = (
            f"The predicted {predicted_name(model, outputs[row])} is {shown(predictions[row])}, "
            f"against {shown(base)} for an average row."
        )
        yield Part(title, note, bars=_bars(model, rows.values[row], np.array(effects)))


def _bars(model: Any, values: Array, effects: Array) -> list[tuple[str, float, str]]:
    largest = np.argsort(-np.abs(effects), kind="stable")
    named = [(_cell(model, values, index), effects[index]) for index in largest[:REASONS]]
    if len(others := largest[REASONS:]):
        named.append(("the other columns", effects[others].sum()))
    scale = max(abs(effect) for _, effect in named) or 1

    def signed(effect: float) -> str:
        if model.task is TaskType.REGRESSION:
            return f"{'+' if effect >= 0 else ''}{number(float(f'{effect:.3g}'))}"
        return f"{100 * effect:+.1f} points"

    return [(text, effect / scale, signed(effect)) for text, effect in named]


def _cell(model: Any, values: Array, index: int) -> str:
    column = model.schema.inputs[index]
    if column.kind == "text":
        return f"the words of {column.name}"
    return f"{column.name} is {column.shown(values[index]) or 'blank'}"

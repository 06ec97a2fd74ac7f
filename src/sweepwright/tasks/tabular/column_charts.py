"""The report's parts on which raw columns mattered, and how."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.clock import Timer
from sweepwright.data.schema import Rows, Schema
from sweepwright.data.term_counts import TermCounts
from sweepwright.metrics.builtin import judged_values, row_losses
from sweepwright.models.base import Model
from sweepwright.tasks.charts import ACCENT, MUTED, Context, Part, date_axis, short
from sweepwright.tasks.tabular.ensemble import Ensemble

TITLE = "Which columns mattered"
MOST_SECONDS = 20.0
MOST_BARS, MOST_EFFECTS = 12, 3
LEAST_ROWS, EFFECT_ROWS = 60, 100


def column_parts(context: Context) -> Iterator[Part]:
    """The columns' permutation importance, and the partial dependence on the leading ones."""
    if not context.has_time(TITLE, context.charts.of(2)):
        return
    model, evidence = context.model, context.evidence
    # The first fold's models have not seen the probe rows, so a memorised column earns nothing.
    ensemble = model.ensemble.of_first_fold()
    cells = tuple(evidence.get("probe_cells", ()))  # only for an estimator that takes the frame
    texts = tuple(map(TermCounts.of_rows, evidence["probe_texts"]))
    rows = Rows(evidence["probe_values"], texts, cells)
    count = _affordable_rows(context, ensemble, rows)
    if count is None:
        return
    chosen = np.random.default_rng(0).permutation(len(rows))[:count]
    rows, truth = rows.take(chosen), evidence["probe_truth"][chosen]
    rises = _rises_when_shuffled(model, ensemble, rows, truth)
    order = [index for index in np.argsort(-rises)[:MOST_BARS] if rises[index] > 0]
    bars = []
    for index in order:
        rise = rises[index]
        text = f"+{rise:.0%}" if rise >= 0.1 else f"+{rise:.1%}"
        bars.append((model.schema.inputs[index].name, rise / rises.max(), text))
    note = "How much the error grows on held-out rows when a column is shuffled."
    yield Part(TITLE, note if bars else "No column helps on held-out rows.", bars=bars)

    not_texts = [index for index in order if index < len(model.schema.columns)]
    for index in not_texts[:MOST_EFFECTS]:
        yield from _effect(context, ensemble, rows, truth, index)


def _affordable_rows(context: Context, ensemble: Ensemble, rows: Rows) -> int | None:
    """How many rows there is time to predict once for each column, or None if too few."""
    columns = len(context.model.schema.inputs)
    ensemble.predict(rows.take(slice(1)))  # a warm-up, which is not timed
    stopwatch = Timer()
    ensemble.predict(rows.take(slice(LEAST_ROWS)))
    seconds = min(0.35 * context.timer.left, MOST_SECONDS)
    affordable = int(LEAST_ROWS * seconds / (stopwatch.elapsed * (columns + 1)))
    if affordable < LEAST_ROWS and not context.has_time(TITLE, 2.5 * stopwatch.elapsed * columns):
        return None
    return max(affordable, LEAST_ROWS)


def _rises_when_shuffled(model: Model, ensemble: Ensemble, rows: Rows, truth: Array) -> Array:
    def error(changed: Rows) -> float:
        loss: Any = "log" if model.task.has_classes else "absolute"
        judged = judged_values(loss, truth, ensemble.predict(changed))
        return float(row_losses(loss, truth, judged).mean())

    shuffled = rows.take(np.random.default_rng(1).permutation(len(rows)))
    schema = model.schema
    errors = [error(schema.mixed(rows, shuffled, column.name)) for column in schema.inputs]
    return np.array(errors) / (error(rows) + 1e-12) - 1


def _effect(
    context: Context, ensemble: Ensemble, rows: Rows, truth: Array, index: int
) -> Iterator[Part]:
    """The partial dependence on one column."""
    seen = rows.values[:, index]
    model, column = context.model, context.model.schema.columns[index]
    is_regression, is_category = model.task == "regression", column.kind == "categorical"
    shown, label = _shown_outputs(model, truth)

    def along(values: Array) -> Array:
        return values.astype("datetime64[s]") if column.kind == "datetime" else values

    def draw(axes: Any) -> None:
        grid = _grid(seen, is_category)
        means = _partial_dependence(model.schema, ensemble, rows, index, grid)
        if is_regression and not is_category:
            known = np.flatnonzero(~np.isnan(seen))[:400]
            axes.plot(
                along(seen[known]), truth[known], ".", color=MUTED, alpha=0.5, label="held-out rows"
            )
        x = np.arange(len(grid)) if is_category else along(grid)
        marker = "o" if is_category else "-"
        style = {"color": ACCENT} if len(shown) == 1 else {}
        for output in shown:
            name = "fitted" if is_regression else short(model.target.labels[output])
            axes.plot(x, means[:, output], marker, label=name, **style)
        if is_category:
            width = 48 // max(len(grid), 1)
            levels = [short(column.spellings_by_code[int(code)], width) for code in grid]
            axes.set_xticks(range(len(grid)), levels, fontsize=9)
            axes.margins(x=0.12)
        elif column.kind == "datetime":
            date_axis(axes)

    note = "The average prediction as this column changes and the others stay as they are."
    yield from context.chart(
        f"How the prediction moves with {column.name}", note, column.name, label, draw
    )


def _shown_outputs(model: Any, truth: Array) -> tuple[list[int], str]:
    """The indices of the outputs to draw, and the y axis's label."""
    target = model.target
    if model.task == "regression":
        return [0], target.name
    if model.task == "binary":
        return [target.positive], f"probability of {target.labels[target.positive]}"
    commonest = np.argsort(-np.bincount(truth))[:4]
    return commonest.tolist(), "probability"


def _grid(seen: Array, is_category: bool) -> Array:
    if is_category:
        return np.unique(seen[seen > 0])[:6]
    return np.unique(np.nanquantile(seen, np.linspace(0.02, 0.98, 12), method="nearest"))


def _partial_dependence(
    schema: Schema, ensemble: Ensemble, rows: Rows, index: int, grid: Array
) -> Array:
    """Some rows' average outputs, with the column taken from a row with each value of the grid."""
    count = min(len(rows), EFFECT_ROWS)
    donors = (rows.values[:, index] == grid[:, None]).argmax(axis=1)
    repeated = rows.take(np.tile(np.arange(count), len(grid)))
    varied = schema.mixed(repeated, rows.take(np.repeat(donors, count)), schema.columns[index].name)
    return ensemble.predict(varied).reshape(len(grid), count, -1).mean(axis=1)

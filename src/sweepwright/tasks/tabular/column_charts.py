"""The report's parts on which raw columns mattered, and how."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.clock import Timer
from sweepwright.data.schema import Rows
from sweepwright.metrics.builtin import judged_values, row_losses
from sweepwright.tasks.charts import ACCENT, MUTED, Context, Part, date_axis, short
from sweepwright.tasks.tabular.ensemble import Ensemble

TITLE = "Which columns mattered"
MOST_SECONDS = 20.0
MOST_BARS, MOST_EFFECTS = 12, 3
LEAST_ROWS, EFFECT_ROWS = 60, 100


def column_parts(context: Context) -> Iterator[Part]:
    if not context.has_time(TITLE, context.charts.of(2)):
        return
    model, evidence = context.model, context.evidence
    # The first fold's models have not seen the probe rows, so a memorised column earns nothing.
    ensemble = model.ensemble.of_first_fold()
    rows = Rows(evidence["probe_values"], tuple(evidence["probe_texts"]))
    columns = len(model.schema.inputs)
    ensemble.predict(rows.take(slice(1)))
    stopwatch = Timer()
    ensemble.predict(rows.take(slice(LEAST_ROWS)))
    affordable = int(
        LEAST_ROWS
        * min(0.35 * context.timer.left, MOST_SECONDS)
        / (stopwatch.elapsed * (columns + 1))
    )
    if affordable < LEAST_ROWS and not context.has_time(TITLE, 2.5 * stopwatch.elapsed * columns):
        return
    chosen = np.random.default_rng(0).permutation(len(rows))[: max(affordable, LEAST_ROWS)]
    rows = rows.take(chosen)
    rises = _rises_when_shuffled(
        ensemble, rows, evidence["probe_truth"][chosen], model.task.has_classes
    )
    order = [index for index in np.argsort(-rises)[:MOST_BARS] if rises[index] > 0]
    bars = [
        (
            model.schema.inputs[index].name,
            rises[index] / rises.max(),
            f"+{rises[index]:.0%}" if rises[index] >= 0.1 else f"+{rises[index]:.1%}",
        )
        for index in order
    ]
    yield Part(
        TITLE,
        "How much the error grows on held-out rows when a column is shuffled."
        if bars
        else "No column helps on held-out rows.",
        bars=bars,
    )
    for index in [index for index in order if index < len(model.schema.columns)][:MOST_EFFECTS]:
        yield from _effect(
            context,
            ensemble,
            rows.take(slice(EFFECT_ROWS)),
            rows.values[:, index],
            evidence["probe_truth"][chosen],
            index,
        )


def _rises_when_shuffled(ensemble: Ensemble, rows: Rows, truth: Array, has_classes: bool) -> Array:
    def error(changed: Rows) -> float:
        loss: Any = "log" if has_classes else "absolute"
        return float(
            row_losses(loss, truth, judged_values(loss, truth, ensemble.predict(changed))).mean()
        )

    shuffle, errors = np.random.default_rng(1).permutation(len(rows)), []
    for index in range(rows.values.shape[1]):
        values = rows.values.copy()
        values[:, index] = values[shuffle, index]
        errors.append(error(Rows(values, rows.texts)))
    for index in range(len(rows.texts)):
        texts = tuple(
            counts[shuffle] if other == index else counts for other, counts in enumerate(rows.texts)
        )
        errors.append(error(Rows(rows.values, texts)))
    return np.array(errors) / (error(rows) + 1e-12) - 1


def _effect(
    context: Context, ensemble: Ensemble, rows: Rows, seen: Array, truth: Array, index: int
) -> Iterator[Part]:
    model, column = context.model, context.model.schema.columns[index]
    is_binary, is_regression = model.task == "binary", model.task == "regression"
    shown = (
        [model.target.positive]
        if is_binary
        else [0]
        if is_regression
        else np.argsort(-np.bincount(truth))[:4]
    )
    label = (
        model.target.name
        if is_regression
        else f"probability of {model.target.labels[shown[0]]}"
        if is_binary
        else "probability"
    )

    def draw(axes: Any) -> None:
        is_category = column.kind == "categorical"
        grid = (
            np.unique(seen[seen > 0])[:6]
            if is_category
            else np.unique(np.nanquantile(seen, np.linspace(0.02, 0.98, 12), method="nearest"))
        )
        varied = rows.take(np.tile(np.arange(len(rows)), len(grid)))
        varied.values[:, index] = np.repeat(grid, len(rows))
        means = ensemble.predict(varied).reshape(len(grid), len(rows), -1).mean(axis=1)
        along = (
            (lambda values: values.astype("datetime64[s]"))
            if column.kind == "datetime"
            else np.asarray
        )
        if is_regression and not is_category:
            known = np.flatnonzero(~np.isnan(seen))[:400]
            axes.plot(
                along(seen[known]), truth[known], ".", color=MUTED, alpha=0.5, label="held-out rows"
            )
        for output in shown:
            name = "fitted" if is_regression else short(model.target.labels[output])
            style = {"color": ACCENT} if len(shown) == 1 else {}
            axes.plot(
                np.arange(len(grid)) if is_category else along(grid),
                means[:, output],
                "o" if is_category else "-",
                label=name,
                **style,
            )
        if is_category:
            axes.set_xticks(
                range(len(grid)),
                [
                    short(column.spellings_by_code[int(code)], 48 // max(len(grid), 1))
                    for code in grid
                ],
                fontsize=9,
            )
            axes.margins(x=0.12)
        elif column.kind == "datetime":
            date_axis(axes)

    note = "The average prediction as this column changes and the others stay as they are."
    yield from context.chart(
        f"How the prediction moves with {column.name}", note, column.name, label, draw
    )

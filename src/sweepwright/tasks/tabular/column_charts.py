"""The report's parts on which raw columns matter, and how."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sweepwright.core.arrays import Array, sample_rows
from sweepwright.core.figures import number
from sweepwright.core.task_type import TaskType
from sweepwright.data.schema import Rows
from sweepwright.data.term_counts import TermCounts
from sweepwright.tasks.charts import ACCENT, MUTED, Context, Part, date_axis, label
from sweepwright.tasks.tabular.synthesis import with_explanations

MOST_BARS, MOST_LEVELS, MOST_CLASSES, GRID = 12, 8, 4, 12
# So many effects are always drawn, and further ones of at least this importance in time.
LEAST_EFFECTS, MOST_EFFECTS, LEAST_IMPORTANCE = 3, 10, 0.03
EFFECT_ROWS, EFFECT_MICROSECONDS = (8, 100), 25_000


def explainable(context: Context) -> tuple[Any, Rows]:
    """The model, with explanations even if it is of format 1, and a sample of training rows."""
    model, evidence = context.model, context.evidence
    values, texts = (
        evidence["probe_values"],
        tuple(map(TermCounts.of_rows, evidence["probe_texts"])),
    )
    # Cells are kept only for an estimator that takes the frame.
    cells = evidence.get("probe_cells") or [np.full(len(values), "", object) for _ in texts]
    rows = Rows(values, texts, tuple(cells))
    return model if model.background else with_explanations(model, rows), rows


def column_parts(context: Context, model: Any, rows: Rows) -> Iterator[Part]:
    """The columns' importances, and the partial dependence on each one that matters."""
    shares, names = model.importances, model.feature_names_in_
    order = [index for index in np.argsort(-shares, kind="stable") if shares[index] > 0]
    bars = [(names[i], shares[i] / shares.max(), f"{shares[i]:.0%}") for i in order[:MOST_BARS]]
    note = "Each column's share in how far the predictions move. That is no proof of a cause."
    if others := len(names) - len(bars):
        note += f" The other {others:,} have {shares[order[MOST_BARS:]].sum():.0%} together."
    yield Part("Which columns mattered", note if bars else "No column moves them.", bars=bars)

    has_cells = [index for index in order if index < len(model.schema.columns)]
    for place, index in enumerate(has_cells[:MOST_EFFECTS]):
        title = f"How the prediction moves with {names[index]}"
        if place < LEAST_EFFECTS or (shares[index] >= LEAST_IMPORTANCE and context.has_time(title)):
            if model.schema.columns[index].kind == "categorical":
                yield _level_effects(title, model, rows, index)
            else:
                yield from _curve(title, context, model, rows, index)


def predicted_name(model: Any, output: int) -> str:
    """What one of the model's outputs is, in words."""
    target = model.target
    return f"chance of {target.labels[output]!r}" if model.task.has_classes else target.name


def _level_effects(title: str, model: Any, rows: Rows, index: int) -> Part:
    """Of the common levels, those at either end."""
    column, codes = model.schema.columns[index], rows.values[:, index].astype(int)
    counts = np.bincount(codes)
    common = np.argsort(-counts, kind="stable")[: min(3 * MOST_LEVELS, (counts > 0).sum())]
    means = _partial_dependence(model, rows, index, common)
    output = model.target.positive if model.task is TaskType.BINARY else means.std(axis=0).argmax()
    order = np.argsort(-means[:, output], kind="stable")
    if len(order) > MOST_LEVELS:
        order = np.r_[order[: MOST_LEVELS // 2], order[-MOST_LEVELS // 2 :]]
    shown = "{:.0%}".format if model.task.has_classes else number
    largest = np.abs(means[:, output]).max() or 1
    bars = [
        (column.spellings_by_code[code] or "(blank)", mean / largest, shown(mean))
        for code, mean in zip(common[order], means[order, output], strict=True)
    ]
    note = f"The average {predicted_name(model, int(output))} if every row had this value."
    if others := len(column.levels) - np.count_nonzero(common[order]):
        note += f" Left out are {others:,} values that are rarer or lie in between."
    return Part(title, note, bars=bars)


def _curve(title: str, context: Context, model: Any, rows: Rows, index: int) -> Iterator[Part]:
    column, seen = model.schema.columns[index], rows.values[:, index]
    truth, known = context.evidence["probe_truth"], np.flatnonzero(~np.isnan(seen))
    if not len(known):
        return
    grid = np.unique(np.quantile(seen[known], np.linspace(0.02, 0.98, GRID), method="nearest"))
    grid = grid if len(grid) > 1 else np.unique([seen[known].min(), seen[known].max()])
    means = _partial_dependence(model, rows, index, grid)
    # In the classes' order, so that a class has one colour in all charts that show the same ones.
    outputs = sorted(np.argsort(-means.std(axis=0), kind="stable")[:MOST_CLASSES].tolist())
    outputs = [model.target.positive] if model.task is TaskType.BINARY else outputs

    def along(values: Array) -> Array:
        return values.astype("datetime64[s]") if column.kind == "datetime" else values

    def draw(axes: Any) -> None:
        if model.task.has_classes:
            for output in outputs:
                axes.plot(
                    along(grid), means[:, output], ".-", label=label(model.target.labels[output])
                )
            axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
            axes.set_ylim(bottom=0)
        else:
            shown = known[(seen[known] >= grid[0]) & (seen[known] <= grid[-1])]
            shown = shown[sample_rows(len(shown), 300)]
            axes.plot(along(seen[shown]), truth[shown], ".", color=MUTED, alpha=0.5, label="rows")
            axes.plot(along(grid), means[:, 0], color=ACCENT, label="the model")
        if column.kind == "datetime":
            date_axis(axes)

    note = "The average prediction as this column changes and the others stay as they are."
    if means.shape[1] > MOST_CLASSES:
        note += f" These {MOST_CLASSES} of the {means.shape[1]} classes move most."
    y_label = predicted_name(model, outputs[0]) if len(outputs) == 1 else "chance"
    yield from context.chart(title, note, column.name, y_label, draw)


def _partial_dependence(model: Any, rows: Rows, index: int, grid: Array) -> Array:
    """Some rows' average outputs, with the column taken from a row with each value of the grid."""
    affordable = EFFECT_MICROSECONDS / (model.ensemble.cost() * len(grid))
    chosen = sample_rows(len(rows), int(np.clip(affordable, *EFFECT_ROWS)))
    sources = np.tile(chosen[:, None], (len(grid), len(model.schema.inputs)))
    donors = (rows.values[:, index] == grid[:, None]).argmax(axis=1)
    sources[:, index] = np.repeat(donors, len(chosen))
    outputs = model.outputs(model.schema.mixed(rows, sources))
    return outputs.reshape(len(grid), len(chosen), -1).mean(axis=1)

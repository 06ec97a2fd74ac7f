"""The report's parts on where a classifier or a regressor goes wrong, on out-of-fold rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sweepwright.core.arrays import thinned
from sweepwright.core.task_type import TaskType
from sweepwright.metrics.builtin import confusion
from sweepwright.metrics.decisions import decisions, top_table
from sweepwright.tasks.charts import ACCENT, MUTED, Context, Part, label

MOST_CLASSES = 10
MOST_POINTS = 700


def classification_parts(context: Context) -> Iterator[Part]:
    """What calling the top rows finds, the confusion matrix, and the ROC and calibration curves."""
    model, evidence = context.model, context.evidence
    truth, probabilities = evidence["truth"], evidence["predictions"]
    labels = model.target.labels
    if model.task is TaskType.BINARY:
        positive = model.target.positive
        found = context.summary.get("decisions")
        found = found or decisions(truth == positive, probabilities[:, positive], model.threshold)
        note = (
            f"If you act on the rows that are likeliest to be {labels[positive]!r}. Precision is "
            "the share of those that are, and recall the share of all such rows that you reach."
        )
        if found["found"]:
            note += (
                f" At the model's threshold of {found['threshold']:.3g}, precision is "
                f"{found['precision']:.0%} and recall {found['recall']:.0%}."
            )
        yield Part("Whom to call", note, table=top_table(found))
    predicted = (probabilities * model.class_weights).argmax(axis=1)
    counts = confusion(truth, predicted, None, len(labels))
    shown = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:MOST_CLASSES])
    table: list[list[Any]] = [["True ↓ Predicted →", *(labels[c] for c in shown)]]
    table += [[labels[row], *(f"{count:,}" for count in counts[row, shown])] for row in shown]
    which = f", for the {MOST_CLASSES} commonest classes" if len(labels) > MOST_CLASSES else ""
    yield Part(
        "Confusion matrix",
        f"{len(truth):,} rows that the model had not seen{which}. The diagonal is right.",
        table=table,
        wide=len(shown) > 4,
    )
    curves = [model.target.positive] if len(labels) == 2 else np.argsort(-counts.sum(axis=1))[:5]

    def roc(axes: Any) -> None:
        from sklearn.metrics import roc_curve

        axes.plot([0, 1], [0, 1], ":", color=MUTED)
        for index in curves:
            false_rates, true_rates, _ = roc_curve(
                truth == index, probabilities[:, index], sample_weight=evidence["weight"]
            )
            axes.plot(false_rates, true_rates, label=label(labels[index]))

    def calibration(axes: Any) -> None:
        is_binary = len(labels) == 2
        chosen = np.full(len(truth), curves[0]) if is_binary else probabilities.argmax(axis=1)
        claimed = probabilities[np.arange(len(truth)), chosen]
        came_true = truth == chosen
        bins = np.array_split(np.argsort(claimed), int(np.clip(len(truth) // 30, 2, 10)))
        mean_claims = [claimed[rows].mean() for rows in bins]
        shares_true = [came_true[rows].mean() for rows in bins]
        axes.plot([0, 1], [0, 1], ":", color=MUTED)
        axes.plot(mean_claims, shares_true, "o-", color=ACCENT)

    note = "Nearer the top left is better. The dotted line is chance."
    if 2 < len(curves) < len(labels):
        note += f" These are the {len(curves)} commonest classes."
    yield from context.chart(
        "ROC curve",
        note,
        "share of negatives flagged",
        "share of positives found",
        roc,
    )
    yield from context.chart(
        "Calibration",
        "On the dotted line, a probability of 0.8 comes true eight times in ten.",
        "predicted probability",
        "share that came true",
        calibration,
    )


def regression_parts(context: Context) -> Iterator[Part]:
    """The charts of predicted against actual values, and of the residuals."""
    truth = thinned(context.evidence["truth"], MOST_POINTS)
    predicted = thinned(context.evidence["predictions"][:, 0], MOST_POINTS)
    name = context.summary["target"]

    def against_actual(axes: Any) -> None:
        axes.plot(truth, predicted, ".", color=ACCENT, alpha=0.4)
        ends = [truth.min(), truth.max()]
        axes.plot(ends, ends, ":", color="black")

    def residuals(axes: Any) -> None:
        axes.plot(predicted, truth - predicted, ".", color=ACCENT, alpha=0.4)
        axes.axhline(0, linestyle=":", color="black")

    yield from context.chart(
        "Predicted against actual",
        "Rows that the model had not seen. Perfect predictions lie on the dotted line.",
        f"actual {name}",
        "predicted",
        against_actual,
    )
    yield from context.chart(
        "Residuals",
        "A fan means that larger values have larger errors; a curve, a missed pattern.",
        f"predicted {name}",
        "actual minus predicted",
        residuals,
    )

"""The report's parts on where a classifier or a regressor goes wrong, on out-of-fold rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sweepwright.core.arrays import thinned
from sweepwright.metrics.builtin import confusion
from sweepwright.tasks.charts import ACCENT, MUTED, Context, Part, short

MOST_CLASSES = 10
MOST_POINTS = 700


def classification_parts(context: Context) -> Iterator[Part]:
    model, truth, probabilities = (
        context.model,
        context.evidence["truth"],
        context.evidence["predictions"],
    )
    labels = model.target.labels
    counts = confusion(
        truth, (probabilities * model.class_weights).argmax(axis=1), None, len(labels)
    )
    shown = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:MOST_CLASSES])
    table: list[list[Any]] = [["True ↓ Predicted →", *(short(labels[c]) for c in shown)]]
    table += [
        [short(labels[row]), *(f"{count:,}" for count in counts[row, shown])] for row in shown
    ]
    which = f", for the {MOST_CLASSES} commonest classes" if len(labels) > MOST_CLASSES else ""
    yield Part(
        "Confusion matrix",
        f"{len(truth):,} out-of-fold rows{which}. The diagonal is right.",
        table=table,
        wide=len(shown) > 4,
    )
    curves = [model.target.positive] if len(labels) == 2 else np.argsort(-counts.sum(axis=1))[:5]

    def roc(axes: Any) -> None:
        from sklearn.metrics import roc_curve

        axes.plot([0, 1], [0, 1], ":", color=MUTED)
        for c in curves:
            axes.plot(
                *roc_curve(
                    truth == c, probabilities[:, c], sample_weight=context.evidence["weight"]
                )[:2],
                label=short(labels[c]),
            )

    def calibration(axes: Any) -> None:
        chosen = (
            np.full(len(truth), curves[0]) if len(labels) == 2 else probabilities.argmax(axis=1)
        )
        claimed = probabilities[np.arange(len(truth)), chosen]
        bins = np.array_split(np.argsort(claimed), int(np.clip(len(truth) // 30, 2, 10)))
        axes.plot([0, 1], [0, 1], ":", color=MUTED)
        axes.plot(
            [claimed[b].mean() for b in bins],
            [(truth == chosen)[b].mean() for b in bins],
            "o-",
            color=ACCENT,
        )

    yield from context.chart(
        "ROC curve",
        "Nearer the top left is better. The dotted line is chance.",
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
    truth, predicted = (
        thinned(v, MOST_POINTS)
        for v in (context.evidence["truth"], context.evidence["predictions"][:, 0])
    )
    name = context.summary["target"]

    def against_actual(axes: Any) -> None:
        axes.plot(truth, predicted, ".", color=ACCENT, alpha=0.4)
        axes.plot(*[[truth.min(), truth.max()]] * 2, ":", color="black")

    def residuals(axes: Any) -> None:
        axes.plot(predicted, truth - predicted, ".", color=ACCENT, alpha=0.4)
        axes.axhline(0, linestyle=":", color="black")

    yield from context.chart(
        "Predicted against actual",
        "Out-of-fold rows. Perfect predictions lie on the dotted line.",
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

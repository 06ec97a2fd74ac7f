"""The sections of a classifier's or a regressor's report, and its parts on the training."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sweepwright.tasks.charts import Context, Part, short
from sweepwright.tasks.shared.charts import search_parts
from sweepwright.tasks.tabular.column_charts import column_parts
from sweepwright.tasks.tabular.error_charts import classification_parts, regression_parts
from sweepwright.tasks.tabular.wording import TabularWording

MOST_CURVES = 6


def sections(context: Context) -> dict[str, list[Part]]:
    """The report's sections, by their headings.

    The parts are made in order of worth, since time may run out.
    """
    search = list(search_parts(context))
    error_parts = classification_parts if context.model.task.has_classes else regression_parts
    errors = list(error_parts(context))
    return {
        "The search": search,
        "The columns": list(column_parts(context)),
        "The errors": errors,
        "The training": [*_descent_parts(context), *_learning_curves(context)],
    }


def _learning_curves(context: Context) -> Iterator[Part]:
    leaders = {trial.candidate.algorithm: trial.number for trial in reversed(context.trials)}
    details = context.details_of(list(leaders.values()))
    curves = {name: details[trial].get("curves") for name, trial in reversed(leaders.items())}
    with_curves = [(name, series) for name, series in curves.items() if series]
    for name, series in with_curves[:2]:

        def draw(axes: Any, series: dict[str, Any] = series) -> None:
            for label, points in series.items():
                axes.plot(*zip(*points, strict=True), label=label.replace("_", " "))

        note = (
            "The best trial's loss on its first fold. "
            "Training should end near the lowest validation loss."
        )
        yield from context.chart(f"Learning curve of {name}", note, "epoch or round", "loss", draw)


def _descent_parts(context: Context) -> Iterator[Part]:
    trials = [
        trial
        for trial in context.trials
        if trial.candidate.algorithm == "gradient_descent" and trial.state != "failed"
    ]
    if not trials:
        return
    by_rate = {
        trial.candidate.params.get("learning_rate", "auto"): trial.number
        for trial in reversed(trials)
    }
    rates = sorted(by_rate, key=lambda rate: 0 if rate == "auto" else rate)
    evenly_spaced = np.unique(np.linspace(0, len(rates) - 1, MOST_CURVES).round())
    rates = [rates[int(index)] for index in evenly_spaced]
    details = context.details_of([trials[0].number, *(by_rate[rate] for rate in rates)])

    def losses(axes: Any) -> None:
        for rate in rates:
            points = details[by_rate[rate]].get("curves", {}).get("train_loss", [])
            epochs, loss = np.array(points).reshape(-1, 2).T
            axes.plot(epochs, loss, label=rate if rate == "auto" else f"{rate:.2g}")
        _log_epochs(axes)

    note = "A low rate creeps; one that is too high diverges, and its trial fails."
    yield from context.chart("Loss by learning rate", note, "epoch", "training loss", losses)
    best = details[trials[0].number]
    if "coefficients" in best:
        equation = TabularWording(context.summary | best).equation()
        if equation:
            yield Part(f"The final equation of trial {trials[0].number}", equation)
    if "coefficient_path" in best:
        yield from _coefficient_paths(context, best)


def _coefficient_paths(context: Context, details: dict[str, Any]) -> Iterator[Part]:
    path = np.array(details["coefficient_path"])

    def draw(axes: Any) -> None:
        by_name = list(zip(details["coefficients"], path[:, 1:].T, strict=False))
        for name, values in by_name[:8]:
            axes.plot(path[:, 0], values / (np.abs(values).max() or 1), label=short(name, 18))
        _log_epochs(axes)

    note = (
        "Each coefficient on the first fold, as a share of its largest size. "
        "Flat lines have converged."
    )
    yield from context.chart("Coefficients by epoch", note, "epoch", "share of largest size", draw)


def _log_epochs(axes: Any) -> None:
    """Most of the movement is early. The margin on the right is for the legend."""
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}")
    last = axes.dataLim.x1
    axes.set_xlim(1, max(last, 2) ** 1.6)
    axes.set_xticks([tick for tick in (1, 10, 100, 1000, 10_000) if tick <= last], minor=False)
    axes.minorticks_off()

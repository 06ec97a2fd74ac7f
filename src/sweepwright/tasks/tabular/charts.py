"""The sections of a classifier's or a regressor's report, and its parts on the training."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sweepwright.core.trial import Trial
from sweepwright.tasks.charts import PALETTE, Context, Part, label
from sweepwright.tasks.shared.charts import search_parts
from sweepwright.tasks.tabular.column_charts import column_parts, explainable
from sweepwright.tasks.tabular.error_charts import classification_parts, regression_parts
from sweepwright.tasks.tabular.row_charts import row_parts
from sweepwright.tasks.tabular.wording import TabularWording

MOST_CURVES = 6


def sections(context: Context) -> dict[str, list[Part]]:
    """The report's sections, by their headings."""
    error_parts = classification_parts if context.model.task.has_classes else regression_parts
    errors, search = list(error_parts(context)), list(search_parts(context))
    training = [*_descent_parts(context), *_learning_curves(context)]
    # These come last, since they take as much of the time as is left.
    model, rows = explainable(context)
    return {
        "What the predictions depend on": list(column_parts(context, model, rows)),
        "Three rows explained": list(row_parts(context, model, rows)),
        "How often it is right": errors,
        "The search": search,
        "The training": training,
    }


def _learning_curves(context: Context) -> Iterator[Part]:
    leaders = {trial.candidate.algorithm: trial.number for trial in reversed(context.trials)}
    details = context.details_of(list(leaders.values()))
    curves = {name: details[trial].get("curves") for name, trial in reversed(leaders.items())}
    with_curves = [(name, series) for name, series in curves.items() if series]
    for name, series in with_curves[:2]:

        def draw(axes: Any, series: dict[str, Any] = series) -> None:
            for kind, points in series.items():
                axes.plot(*zip(*points, strict=True), label=kind.replace("_", " "))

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
        if _but_for_the_rate(trial) == _but_for_the_rate(trials[0])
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

    note = (
        "Trials whose other settings are the best one's. A low rate creeps; one that is too "
        "high diverges, and its trial fails."
    )
    yield from context.chart("Loss by learning rate", note, "epoch", "training loss", losses)
    best = details[trials[0].number]
    if "coefficients" in best:
        equation = TabularWording(context.summary | best).equation()
        if equation:
            yield Part(f"The final equation of trial {trials[0].number}", equation)
    if "coefficient_path" in best:
        yield from _coefficient_paths(context, best)


def _but_for_the_rate(trial: Trial) -> dict[str, Any]:
    """Its settings, without the epochs too, which only end a curve sooner."""
    settings = trial.candidate.settings
    return {name: settings[name] for name in settings.keys() - {"learning_rate", "epochs"}}


def _coefficient_paths(context: Context, details: dict[str, Any]) -> Iterator[Part]:
    path = np.array(details["coefficient_path"])

    def draw(axes: Any) -> None:
        by_name = list(zip(details["coefficients"], path[:, 1:].T, strict=False))
        for name, values in by_name[: len(PALETTE)]:
            axes.plot(path[:, 0], values / (np.abs(values).max() or 1), label=label(name))
        _log_epochs(axes)

    note = (
        "Each coefficient on the first fold, as a share of its largest size. "
        "Flat lines have converged."
    )
    if (count := len(details["coefficients"])) > len(PALETTE):
        note += f" These are the first {len(PALETTE)} of {count}."
    yield from context.chart("Coefficients by epoch", note, "epoch", "share of largest size", draw)


def _log_epochs(axes: Any) -> None:
    """Most of the movement is early."""
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()

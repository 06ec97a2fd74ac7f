"""The sections of the report on a sweep of the user's own code."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from sweepwright.core.arrays import thinned
from sweepwright.core.figures import number
from sweepwright.tasks.charts import ACCENT, MUTED, PALETTE, Context, Part
from sweepwright.tasks.search_charts import failures, over_time, what_mattered
from sweepwright.tasks.wording import settings_text

MOST_ROWS, MOST_CURVES, MOST_EFFECTS, MOST_LEVELS = 10, 60, 12, 8
LEAST_EFFECTS, MOST_POINTS = 6, 1000


def sections(context: Context) -> dict[str, list[Part]]:
    """The report's sections, by their headings."""
    name, searched = context.summary["winner"]["algorithm"], context.summary["searched"]
    search = [_leaderboard(context), *_curves(context), *over_time(context)]
    parameters = list(what_mattered(name, context.trials, {}))
    for count, (parameter, kind) in enumerate(list(searched.items())[:MOST_EFFECTS]):
        if count < LEAST_EFFECTS or context.has_time(f"The effect of {parameter}"):
            parameters += _effect(context, parameter, kind)
    if further := list(searched)[MOST_EFFECTS:]:
        parameters.append(Part("Not drawn", ", ".join(further)))
    failed = failures(context, "Each trial's output and traceback are in the run's trials folder.")
    return {"The search": search, "The parameters": parameters, "The failures": list(failed)}


def _leaderboard(context: Context) -> Part:
    rows: list[list[Any]] = [["Trial", context.summary["metric"], "Epochs", "Seconds", "Settings"]]
    for trial in context.trials[:MOST_ROWS]:
        if trial.state == "complete":
            settings = settings_text({"params": trial.candidate.params, "reason": trial.reason})
            rows.append(
                [trial.number, number(trial.score), trial.rounds, number(trial.seconds), settings]
            )
    return Part("Leaderboard", "The best complete trials.", table=rows, wide=True, is_stacked=True)


def _curves(context: Context) -> Iterator[Part]:
    trials = [trial for trial in context.trials if len(trial.curve) > 1]
    if not trials:
        return

    def draw(axes: Any) -> None:
        labelled = set()
        for trial in thinned(trials[1:], MOST_CURVES):
            colour = {"pruned": PALETTE[1], "failed": PALETTE[3]}.get(trial.state, MUTED)
            label = None if trial.state in labelled else trial.state
            axes.plot(
                *np.transpose(trial.curve), color=colour, linewidth=0.8, alpha=0.6, label=label
            )
            labelled.add(trial.state)
        axes.plot(*np.transpose(trials[0].curve), color=ACCENT, linewidth=2, label="best")
        ends = [value for trial in trials for _, value in (trial.curve[0], trial.curve[-1])]
        _zoom(axes, ends, context)

    note = "A trial is pruned once it is behind the best ones and not on course to catch up."
    yield from context.chart("Learning curves", note, "epoch", context.summary["metric"], draw)


def _effect(context: Context, name: str, kind: dict[str, bool]) -> Iterator[Part]:
    trials = [t for t in context.trials if t.score is not None and name in t.candidate.params]
    if len(trials) < 2:
        return
    trials = thinned(trials, MOST_POINTS)
    values = [trial.candidate.params[name] for trial in trials]

    levels = {} if kind["range"] else _ticks(values)

    def draw(axes: Any) -> None:
        x = np.array(values if kind["range"] else _positions(axes, values, levels))
        y = np.array([trial.score for trial in trials])
        is_complete = np.array([trial.state == "complete" for trial in trials])
        if not is_complete.all():
            axes.plot(
                x[~is_complete], y[~is_complete], "x", color=PALETTE[1], alpha=0.6, label="pruned"
            )
        axes.plot(x[is_complete], y[is_complete], "o", color=MUTED, alpha=0.8, label="complete")
        axes.plot(x[:1], y[:1], "o", color=ACCENT, markersize=9, label="best")
        if kind["log"]:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
            if x.max() < 30 * x.min():  # too narrow to hold two powers of ten
                axes.set_xticks([float(f"{v:.2g}") for v in np.geomspace(x.min(), x.max(), 4)])
            axes.minorticks_off()
        _zoom(axes, y, context)
        shown = np.clip(y, *axes.get_ylim())
        if (is_off := shown != y).any():
            marker = "v" if context.summary["higher_is_better"] else "^"
            style = {"color": MUTED, "clip_on": False, "label": "off the scale"}
            axes.plot(x[is_off], shown[is_off], marker, **style)

    note = "Each trial's last value. The other parameters differ between the trials too."
    note += "".join(f" {tick} is {text}." for text, tick in levels.items() if tick != text)
    if end := context.summary["at_edge"].get(name):
        note += f" The best lies at the {end} end of the range, so try a wider one."
    yield from context.chart(f"The effect of {name}", note, name, context.summary["metric"], draw)


def _ticks(values: list[Any]) -> dict[str, str]:
    """Each listed value in order, with its tick: itself, or a number if any is too long."""
    levels = sorted({str(value): value for value in values}.items(), key=_level_order)
    room = 48 // min(len(levels), MOST_LEVELS)
    fits = all(len(text) <= room and text.isprintable() for text, _ in levels)
    return {text: text if fits else f"#{n}" for n, (text, _) in enumerate(levels, 1)}


def _positions(axes: Any, values: list[Any], ticks: dict[str, str]) -> list[int]:
    """Gives each listed value a position, and labels the axis with them."""
    shown = thinned(range(len(ticks)), MOST_LEVELS)
    axes.set_xticks(shown, thinned(list(ticks.values()), MOST_LEVELS), fontsize=9)
    axes.margins(x=0.12)
    return [list(ticks).index(str(value)) for value in values]


def _level_order(level: tuple[str, Any]) -> tuple[float, str]:
    text, value = level
    return (value, "") if type(value) in (int, float) else (math.inf, text)


def _zoom(axes: Any, values: Any, context: Context) -> None:
    """Leaves out the far worse values, which would flatten the rest."""
    best = context.summary["best_score"]
    distances = np.abs(np.asarray(values) - best)
    near = np.asarray(values)[distances <= 3 * np.quantile(distances, 0.7)]
    low, high = min(near.min(), best), max(near.max(), best)
    if high > low:
        axes.set_ylim(low - 0.05 * (high - low), high + 0.05 * (high - low))

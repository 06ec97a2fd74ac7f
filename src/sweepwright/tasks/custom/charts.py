"""The sections of the report on a sweep of the user's own code."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from sweepwright.core.arrays import thinned
from sweepwright.core.figures import number
from sweepwright.tasks.charts import ACCENT, MUTED, PALETTE, Context, Part, short
from sweepwright.tasks.search_charts import over_time, what_mattered
from sweepwright.tasks.wording import settings_text

MOST_ROWS, MOST_CURVES, MOST_EFFECTS, MOST_LEVELS = 10, 60, 12, 8
MOST_POINTS = 1000


def sections(context: Context) -> dict[str, list[Part]]:
    """The parts are made in order of worth, since time may run out."""
    name = context.summary["winner"]["algorithm"]
    search = [_leaderboard(context), *_curves(context), *over_time(context)]
    parameters = list(what_mattered(name, context.trials, {}))
    for parameter, kind in list(context.summary["searched"].items())[:MOST_EFFECTS]:
        parameters += _effect(context, parameter, kind)
    return {"The search": search, "The parameters": parameters, "The failures": _failures(context)}


def _leaderboard(context: Context) -> Part:
    rows: list[list[Any]] = [["Trial", context.summary["metric"], "Epochs", "Seconds", "Settings"]]
    for trial in context.trials[:MOST_ROWS]:
        if trial.state == "complete":
            settings = settings_text({"params": trial.candidate.params, "reason": trial.reason})
            rows.append(
                [trial.number, number(trial.score), trial.rounds, number(trial.seconds), settings]
            )
    return Part("Leaderboard", "The best complete trials.", table=rows, wide=True)


def _failures(context: Context) -> list[Part]:
    rows = [[count, reason] for reason, count in context.summary["failures"].items()]
    note = "Each trial's output and traceback are in the run's trials folder."
    return (
        [Part("Why trials failed", note, table=[["Trials", "Reason"], *rows], wide=True)]
        if rows
        else []
    )


def _curves(context: Context) -> Iterator[Part]:
    trials = [trial for trial in context.trials if len(trial.curve) > 1]
    if not trials:
        return

    def draw(axes: Any) -> None:
        labelled = set()
        for trial in thinned(trials[1:], MOST_CURVES):
            colour = MUTED if trial.state == "complete" else PALETTE[1]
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

    def draw(axes: Any) -> None:
        x = np.array(values if kind["range"] else _positions(axes, values))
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
    if end := context.summary["at_edge"].get(name):
        note += f" The best lies at the {end} end of the range, so try a wider one."
    yield from context.chart(f"The effect of {name}", note, name, context.summary["metric"], draw)


def _positions(axes: Any, values: list[Any]) -> list[int]:
    """Gives each listed value a position, and labels the axis with them."""
    levels = sorted({str(value): value for value in values}.items(), key=_level_order)
    texts = [text for text, _ in levels]
    shown = thinned(range(len(texts)), MOST_LEVELS)
    axes.set_xticks(shown, [short(texts[index], 48 // len(shown)) for index in shown], fontsize=9)
    axes.margins(x=0.12)
    return [texts.index(str(value)) for value in values]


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

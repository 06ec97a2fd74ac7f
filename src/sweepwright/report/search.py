"""The report's parts on the search itself."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from sweepwright.core.figures import number
from sweepwright.features.preprocessing import DEFAULT_STEPS
from sweepwright.report.parts import ACCENT, MUTED, Context, Part, short
from sweepwright.report.wording import equation as equation_text
from sweepwright.report.wording import settings_text
from sweepwright.tuning.trial import Trial

LEAST_TRIALS_FOR_IMPORTANCE = 8
MOST_CURVES = 6


def search_parts(context: Context) -> Iterator[Part]:
    by_algorithm = defaultdict(list)
    for trial in context.trials:
        by_algorithm[trial.candidate.algorithm].append(trial)
    yield _leaderboard(context, by_algorithm)
    yield from _over_time(context)
    for algorithm, trials in list(by_algorithm.items())[:3]:
        yield from _what_mattered(algorithm, trials)


def learning_curves(context: Context) -> Iterator[Part]:
    leaders = {trial.candidate.algorithm: trial.number for trial in reversed(context.trials)}
    details = context.details_of(list(leaders.values()))
    curves = {name: details[trial].get("curves") for name, trial in reversed(leaders.items())}
    for name, series in [(name, series) for name, series in curves.items() if series][:2]:

        def draw(axes: Any, series: dict[str, Any] = series) -> None:
            for label, points in series.items():
                axes.plot(*zip(*points, strict=True), label=label.replace("_", " "))

        note = (
            "The best trial's loss on its first fold. "
            "Training should end near the lowest validation loss."
        )
        yield from context.chart(f"Learning curve of {name}", note, "epoch or round", "loss", draw)


def descent_parts(context: Context) -> Iterator[Part]:
    trials = [
        t
        for t in context.trials
        if t.candidate.algorithm == "gradient_descent" and t.state != "failed"
    ]
    if not trials:
        return
    by_rate = {
        trial.candidate.params.get("learning_rate", "auto"): trial.number
        for trial in reversed(trials)
    }
    rates = sorted(by_rate, key=lambda rate: 0 if rate == "auto" else rate)
    rates = [
        rates[int(index)]
        for index in np.unique(np.linspace(0, len(rates) - 1, MOST_CURVES).round())
    ]
    details = context.details_of([trials[0].number, *(by_rate[rate] for rate in rates)])

    def losses(axes: Any) -> None:
        for rate in rates:
            points = details[by_rate[rate]].get("curves", {}).get("train_loss", [])
            axes.plot(
                *np.array(points).reshape(-1, 2).T, label=rate if rate == "auto" else f"{rate:.2g}"
            )
        _log_epochs(axes)

    note = "A low rate creeps; one that is too high diverges, and its trial fails."
    yield from context.chart("Loss by learning rate", note, "epoch", "training loss", losses)
    best = details[trials[0].number]
    if equation := equation_text(context.summary | best) if "coefficients" in best else None:
        yield Part(f"The final equation of trial {trials[0].number}", equation)
    if "coefficient_path" in best:
        path = np.array(best["coefficient_path"])

        def paths(axes: Any) -> None:
            for name, values in list(zip(best["coefficients"], path[:, 1:].T, strict=False))[:8]:
                axes.plot(path[:, 0], values / (np.abs(values).max() or 1), label=short(name, 18))
            _log_epochs(axes)

        note = (
            "Each coefficient on the first fold, as a share of its largest size. "
            "Flat lines have converged."
        )
        yield from context.chart(
            "Coefficients by epoch", note, "epoch", "share of largest size", paths
        )


def _log_epochs(axes: Any) -> None:
    """Most of the movement is early. The margin on the right is for the legend."""
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}")
    last = axes.dataLim.x1
    axes.set_xlim(1, max(last, 2) ** 1.6)
    axes.set_xticks([tick for tick in (1, 10, 100, 1000, 10_000) if tick <= last], minor=False)
    axes.minorticks_off()


def _leaderboard(context: Context, by_algorithm: dict[str, list[Trial]]) -> Part:
    summary = context.summary
    rows: list[list[Any]] = [
        ["Algorithm", f"Best {summary['metric']}", "Trials", "Weight", "Best settings"]
    ]
    if summary["winner"]["trial"] is None:
        rows.append(["ensemble", number(summary["winner"]["score"]), "", "", ""])
    for algorithm, trials in by_algorithm.items():
        best = trials[0]
        weight = sum(
            member["weight"] for member in summary["members"] if member["algorithm"] == algorithm
        )
        settings = settings_text({"params": best.candidate.settings, "reason": best.reason})
        score = number(best.score) if best.state == "complete" else best.state
        rows.append(
            [
                algorithm,
                score,
                len(trials),
                f"{weight:.0%}" if weight else "",
                f"Trial {best.number}: {settings or 'the defaults'}",
            ]
        )
    note = f"Scores on {summary['validation']}. Weight is the share in the winner."
    if summary["task"] != "clustering":
        note += " The best of many is a little lucky, which the estimate above allows for."
    return Part("Leaderboard", note, table=rows, wide=True)


def _over_time(context: Context) -> Iterator[Part]:
    complete = sorted(
        (t for t in context.trials if t.state == "complete"), key=lambda t: t.sweep_seconds
    )
    seconds, scores = [t.sweep_seconds for t in complete], np.array([t.score for t in complete])
    best = (np.maximum if context.summary["higher_is_better"] else np.minimum).accumulate(scores)

    def draw(axes: Any) -> None:
        # Far worse trials would flatten the line.
        near = np.abs(scores - best[-1]) <= max(
            2 * np.quantile(np.abs(scores - best[-1]), 0.75), abs(best[0] - best[-1])
        )
        axes.plot(
            np.array(seconds)[near][-1000:], scores[near][-1000:], ".", color=MUTED, label="a trial"
        )
        axes.step(seconds, best, where="post", color=ACCENT, label="best so far")

    note = "A line that is still moving at the right edge suggests that more time would help."
    yield from context.chart(
        "Best score over time", note, "seconds", context.summary["metric"], draw
    )


def _what_mattered(algorithm: str, trials: list[Trial]) -> Iterator[Part]:
    scored = [trial for trial in trials if trial.step_scores and np.isfinite(trial.step_scores[0])]
    if len(scored) < LEAST_TRIALS_FOR_IMPORTANCE:
        return
    ranks = pd.Series([trial.step_scores[0] for trial in scored]).rank()
    shares = {}
    for name, values in pd.DataFrame(
        [DEFAULT_STEPS | trial.candidate.settings for trial in scored]
    ).items():
        bins = values.map(repr)
        if bins.nunique() > 4:
            numbers = pd.to_numeric(values, errors="coerce")
            if numbers.notna().any():
                bins = (numbers.rank(pct=True).fillna(0.5) * 2.999).astype(int)  # thirds
        if 1 < (count := bins.nunique()) < len(scored) and ranks.var() > 0:
            unexplained = (ranks - ranks.groupby(bins).transform("mean")).var() / ranks.var()
            shares[name] = max(0.0, 1 - unexplained * (len(scored) - 1) / (len(scored) - count))
    if any(shares.values()):
        bars = [
            (str(name), share, f"{share:.0%}")
            for name, share in sorted(shares.items(), key=lambda pair: -pair[1])[:6]
        ]
        note = (
            f"How much of the ranking of {len(scored)} trials each hyperparameter explains alone."
        )
        yield Part(f"Which hyperparameters of {algorithm} mattered", note, bars=bars)

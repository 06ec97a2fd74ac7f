"""The report's parts on the search itself."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from sweepwright.core.figures import number
from sweepwright.core.trial import Trial
from sweepwright.features.preprocessing import DEFAULT_STEPS
from sweepwright.tasks.charts import ACCENT, MUTED, Context, Part
from sweepwright.tasks.wording import settings_text

LEAST_TRIALS_FOR_IMPORTANCE = 8


def search_parts(context: Context, is_lucky: bool = True) -> Iterator[Part]:
    """The leaderboard, the best score over time, and which hyperparameters mattered.

    `is_lucky` adds a note that the estimate allows for the luck of the best trial.
    """
    by_algorithm = defaultdict(list)
    for trial in context.trials:
        by_algorithm[trial.candidate.algorithm].append(trial)
    yield _leaderboard(context, by_algorithm, is_lucky)
    yield from _over_time(context)
    for algorithm, trials in list(by_algorithm.items())[:3]:
        yield from _what_mattered(algorithm, trials)


def _leaderboard(context: Context, by_algorithm: dict[str, list[Trial]], is_lucky: bool) -> Part:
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
        share = f"{weight:.0%}" if weight else ""
        described = f"Trial {best.number}: {settings or 'the defaults'}"
        rows.append([algorithm, score, len(trials), share, described])
    note = f"Scores on {summary['validation']}. Weight is the share in the winner."
    if is_lucky:
        note += " The best of many is a little lucky, which the estimate above allows for."
    return Part("Leaderboard", note, table=rows, wide=True)


def _over_time(context: Context) -> Iterator[Part]:
    complete = [trial for trial in context.trials if trial.state == "complete"]
    complete.sort(key=lambda trial: trial.sweep_seconds)
    seconds = [trial.sweep_seconds for trial in complete]
    scores = np.array([trial.score for trial in complete])
    better_of = np.maximum if context.summary["higher_is_better"] else np.minimum
    best = better_of.accumulate(scores)

    def draw(axes: Any) -> None:
        # Far worse trials would flatten the line.
        shortfalls = np.abs(scores - best[-1])
        near = shortfalls <= max(2 * np.quantile(shortfalls, 0.75), abs(best[0] - best[-1]))
        x, y = np.array(seconds)[near][-1000:], scores[near][-1000:]
        axes.plot(x, y, ".", color=MUTED, label="a trial")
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
    settings = pd.DataFrame([DEFAULT_STEPS | trial.candidate.settings for trial in scored])
    shares = {}
    for name, values in settings.items():
        bins = _binned(values)
        count = bins.nunique()
        if 1 < count < len(scored) and ranks.var() > 0:
            # Adjusted R², so that more bins alone explain no more.
            unexplained = (ranks - ranks.groupby(bins).transform("mean")).var() / ranks.var()
            shares[name] = max(0.0, 1 - unexplained * (len(scored) - 1) / (len(scored) - count))
    if not any(shares.values()):
        return
    largest = sorted(shares.items(), key=lambda pair: -pair[1])[:6]
    bars = [(str(name), share, f"{share:.0%}") for name, share in largest]
    note = f"How much of the ranking of {len(scored)} trials each hyperparameter explains alone."
    yield Part(f"Which hyperparameters of {algorithm} mattered", note, bars=bars)


def _binned(values: pd.Series) -> pd.Series:
    """A bin for each value of a hyperparameter, or for each third if it has many numbers."""
    bins = values.map(repr)
    if bins.nunique() > 4:
        numbers = pd.to_numeric(values, errors="coerce")
        if numbers.notna().any():
            return (numbers.rank(pct=True).fillna(0.5) * 2.999).astype(int)
    return bins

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
    """`is_lucky` adds that the estimate allows for the luck of the best trial."""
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
    if is_lucky:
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

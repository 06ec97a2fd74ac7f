"""The report's parts on a search, whatever it tuned."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from sweepwright.core.trial import Params, Trial
from sweepwright.tasks.charts import ACCENT, MUTED, Context, Part

LEAST_TRIALS_FOR_IMPORTANCE = 8


def over_time(context: Context) -> Iterator[Part]:
    """The best score so far, by the trials in the order in which they ended."""
    complete = [trial for trial in context.trials if trial.state == "complete"]
    complete.sort(key=lambda trial: trial.sweep_seconds)
    counts = np.arange(1, len(complete) + 1)
    scores = np.array([trial.score for trial in complete])
    better_of = np.maximum if context.summary["higher_is_better"] else np.minimum
    best = better_of.accumulate(scores)

    def draw(axes: Any) -> None:
        # Far worse trials would flatten the line.
        shortfalls = np.abs(scores - best[-1])
        near = shortfalls <= max(2 * np.quantile(shortfalls, 0.75), abs(best[0] - best[-1]))
        x, y = counts[near][-1000:], scores[near][-1000:]
        axes.plot(x, y, ".", color=MUTED, label="a trial")
        axes.step(counts, best, where="post", color=ACCENT, label="best so far")
        axes.xaxis.get_major_locator().set_params(integer=True)

    note = "A line that is still moving at the right edge suggests that more time would help."
    yield from context.chart(
        "Best score over time", note, "complete trials", context.summary["metric"], draw
    )


def failures(context: Context, note: str = "") -> Iterator[Part]:
    """The commonest reasons for which trials failed, if any did."""
    rows = [[count, reason] for reason, count in context.summary["failures"].items()]
    if rows:
        note = f"{context.summary['trials']['failed']} failed. {note}"
        yield Part("Why trials failed", note, table=[["Trials", "Reason"], *rows], wide=True)


def what_mattered(algorithm: str, trials: list[Trial], defaults: Params) -> Iterator[Part]:
    """Each hyperparameter's importance. `defaults` stand in for those that a trial lacks."""
    scored = [trial for trial in trials if trial.step_scores and np.isfinite(trial.step_scores[0])]
    if len(scored) < LEAST_TRIALS_FOR_IMPORTANCE:
        return
    ranks = pd.Series([trial.step_scores[0] for trial in scored]).rank()
    settings = pd.DataFrame([defaults | trial.candidate.settings for trial in scored])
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

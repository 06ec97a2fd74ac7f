"""The report's parts on the search of a table."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from sweepwright.core.figures import number
from sweepwright.core.trial import Trial
from sweepwright.features.preprocessing import DEFAULT_STEPS
from sweepwright.tasks.charts import Context, Part
from sweepwright.tasks.search_charts import failures, over_time, what_mattered
from sweepwright.tasks.wording import settings_text


def search_parts(context: Context, is_lucky: bool = True) -> Iterator[Part]:
    """The leaderboard, the best score over time, and which hyperparameters mattered.

    `is_lucky` adds a note that the estimate allows for the luck of the best trial.
    """
    by_algorithm = defaultdict(list)
    for trial in context.trials:
        by_algorithm[trial.candidate.algorithm].append(trial)
    yield _leaderboard(context, by_algorithm, is_lucky)
    yield from failures(context)
    yield from over_time(context)
    for algorithm, trials in list(by_algorithm.items())[:3]:
        yield from what_mattered(algorithm, trials, DEFAULT_STEPS)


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
    note = (
        f"Each trial is one way to fit a model, scored on rows that it had not seen "
        f"({summary['validation']}). Weight is the share in the winner."
    )
    if is_lucky:
        note += " The best of many is a little lucky, which the estimate above allows for."
    return Part("Leaderboard", note, table=rows, wide=True, is_stacked=True)

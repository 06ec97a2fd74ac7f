"""A sweep's trials and its ensemble, best first."""

from collections.abc import Iterable
from typing import Any

from sweepwright.core.trial import Candidate, Trial
from sweepwright.store.run import RunFolder


def leaderboard(
    trials: Iterable[Trial], summary: dict[str, Any] | None, higher_is_better: bool
) -> list[dict[str, Any]]:
    """Returns a row for each trial, best first. An ensemble's row has None as its `trial`."""
    ranked = [(trial.rank(higher_is_better), _row(trial)) for trial in trials]
    if summary and len(members := summary["members"]) > 1:
        weights = {f"trial {member['trial']}": member["weight"] for member in members}
        seconds = round(sum(member["seconds"] for member in members), 4)
        ensemble = Trial(
            -1, Candidate("ensemble", weights), "complete", summary["winner"]["score"], seconds
        )
        ranked.append((ensemble.rank(higher_is_better), _row(ensemble) | {"trial": None}))
    return [row for _, row in sorted(ranked, key=lambda pair: pair[0])]


def run_leaderboard(run: RunFolder) -> list[dict[str, Any]]:
    """Returns the leaderboard of a run folder."""
    return leaderboard(run.trials(), run.summary(), run.state()["higher_is_better"])


def _row(trial: Trial) -> dict[str, Any]:
    row = {
        "trial": trial.number,
        "algorithm": trial.candidate.algorithm,
        "params": trial.candidate.settings,
        "state": trial.state,
        "score": trial.final_score,
        "seconds": trial.seconds,
        "reason": trial.reason,
    }
    return row | {
        key: trial.details[key] for key in ("coefficients", "intercept") if key in trial.details
    }

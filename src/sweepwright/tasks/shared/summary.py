"""The keys of a summary that every task on a table has."""

from dataclasses import asdict
from typing import Any

from sweepwright.core.trial import Trial
from sweepwright.ensemble.choice import EnsembleChoice
from sweepwright.tasks.base import Conclusion
from sweepwright.tasks.shared.task import Fitted, TableTask, Verdict


def concluded(task: TableTask, fitted: Fitted) -> Conclusion:
    """The model, which keeps its estimate, with a summary of the table and of how good it is."""
    verdict = task.judge(fitted)
    summary = _summarise(task, fitted.choice, verdict)
    fitted.model.about["estimate"] = summary["estimate"]
    return Conclusion(fitted.model, summary, verdict.evidence)


def _summarise(task: TableTask, choice: EnsembleChoice, verdict: Verdict) -> dict[str, Any]:
    data, estimate = task.data, verdict.estimate
    members = [(entry.trial.as_fitted(), weight) for entry, weight in choice.members]
    runner_up = None
    if choice.runner_up:
        runner_up = _named(choice.runner_up.trial) | {
            "score": choice.runner_up.trial.score,
            "differs": estimate.beats.get("runner_up", False),
        }
    return {
        "task": data.task.value,
        "target": data.target and data.target.name,
        "rows": len(data.rows),
        "validation": task.validation,
        "estimate": {"value": estimate.value, "low": estimate.low, "high": estimate.high},
        "baseline": verdict.baseline,
        "baseline_name": verdict.baseline_name,
        "beats_baseline": estimate.beats["baseline"],
        "winner": _winner(members) | {"score": verdict.score},
        "members": [
            _named(trial) | {"weight": round(weight, 4), "seconds": trial.seconds}
            for trial, weight in members
        ],
        "runner_up": runner_up,
        "findings": [asdict(finding) for finding in data.findings],
        "changes": data.changes,
    } | verdict.extras


def _named(trial: Trial) -> dict[str, Any]:
    return {"trial": trial.number, "algorithm": trial.candidate.algorithm}


def _winner(members: list[tuple[Trial, float]]) -> dict[str, Any]:
    if len(members) > 1:
        return {"trial": None, "algorithm": "ensemble", "params": {}}
    trial = members[0][0]
    return _named(trial) | {"params": trial.candidate.settings}

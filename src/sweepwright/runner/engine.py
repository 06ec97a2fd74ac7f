"""Runs one sweep, from a prepared task to a model and its summary. It writes nothing."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import islice, takewhile, zip_longest
from typing import Any

import numpy as np

from sweepwright.config.pipeline import Pipeline
from sweepwright.core.clock import Clock, too_little_time
from sweepwright.core.errors import InputError
from sweepwright.core.results import Trial
from sweepwright.core.task_type import TaskType
from sweepwright.ensemble.library import ModelLibrary, TrialResult
from sweepwright.evaluation.executor import Executor
from sweepwright.evaluation.problem import Outcome, Unit
from sweepwright.search.coordinator import Budget, Coordinator
from sweepwright.search.listener import Listener
from sweepwright.search.planner import Planner
from sweepwright.tasks.base import Conclusion, Setup, current_members

SECONDS_AFTER_AN_INTERRUPT = 5.0
# Of a resumed sweep's time, and of its trials: the most that go to fitting earlier ones again.
REFIT_SHARE, MOST_REFITS = 0.6, 30


@dataclass(frozen=True)
class Sweep:
    conclusion: Conclusion
    summary: dict[str, Any]


def run_sweep(
    setup: Setup,
    pipeline: Pipeline,
    executor: Executor,
    budget: Budget,
    listener: Listener,
    earlier: Sequence[Trial] = (),
    entries: Sequence[TrialResult] = (),
) -> Sweep:
    search = pipeline.search
    prunes = setup.prunes and (search.method != "grid" if search.prune is None else search.prune)
    planner = Planner(
        setup.spaces,
        search.method,
        search.seed,
        setup.metric,
        setup.starts,
        setup.training_rows,
        setup.first_rows,
    )
    scorer = setup.scorer if search.ensemble else None
    is_default = scorer is not None and not pipeline.algorithms and search.method == "bayes"
    library = ModelLibrary(setup.metric, scorer, planner.start_count if is_default else 0)
    executor.make_room(setup.data.rows.values.nbytes)
    _announce(setup, planner, executor, listener)
    executor.load(setup.problem)

    def to_save() -> float:
        return listener.seconds_to_save(sum(entry.size for entry in current_members(library)))

    def reserve() -> float:
        return setup.reserve(library, executor.slots) + to_save()

    def run_units(units: list[Unit]) -> dict[tuple[int, int], Outcome]:
        left = (
            budget.clock.left
            - setup.reserve(ModelLibrary(setup.metric, None), 1)
            - to_save()
            - listener.seconds_needed()
        )
        clock = Clock(min(left, SECONDS_AFTER_AN_INTERRUPT) if budget.stop.is_set() else left)
        # A forecast starts from the latest history, which no fold's model has seen.
        needs_one = setup.data.task is TaskType.FORECASTING
        outcomes = coordinator.run_units(units, clock, needs_one) if units else {}
        if executor.lost and needs_one and not outcomes:
            raise ConnectionError(executor.lost)
        executor.close()
        return outcomes

    budget = replace(budget, prunes=prunes, may_settle=is_default)
    coordinator = Coordinator(executor, planner, setup, library, budget, listener, reserve)
    if not entries and (trials := worth_refitting(earlier, setup)):
        listener.message(f"Fitting the best {len(trials)} trials again, on the table as read now.")
        entries = list(_refitted(trials, setup, coordinator, budget, listener))
    coordinator.restore(earlier, list(entries))
    coordinator.search()
    if not library.ranked:
        if budget.stop.is_set():
            raise KeyboardInterrupt
        if executor.lost:
            raise ConnectionError(executor.lost)
        if not executor.has_workers:
            raise InputError(
                "The Dask cluster has no workers, so there is no model. "
                "Start some with `dask worker`, or give them more time to join."
            )
        raise _no_model(coordinator, setup, budget, reserve() + listener.seconds_needed())
    if coordinator.is_exhausted:
        listener.message("The search ends early, since further trials had nothing real to gain.")
    conclusion = setup.conclude(library, run_units)
    if executor.lost:
        listener.message(f"{executor.lost}. `sweepwright resume RUN` then runs the other trials.")
    families = [setup.spaces[trial.candidate.algorithm].family for trial, _ in conclusion.members]
    conclusion.model.about["extras"] = sorted({family.extra for family in families if family.extra})
    return Sweep(conclusion, _summary(setup, conclusion, coordinator, budget))


def worth_refitting(earlier: Sequence[Trial], setup: Setup) -> list[Trial]:
    """The best complete trials, in turn from each algorithm, so that an ensemble stays varied."""
    complete = (trial for trial in earlier if trial.state == "complete")
    by_algorithm = defaultdict[str, list[Trial]](list)
    for trial in sorted(complete, key=lambda trial: trial.rank(setup.metric.higher_is_better)):
        by_algorithm[trial.candidate.algorithm].append(trial)
    in_turn = (trial for turn in zip_longest(*by_algorithm.values()) for trial in turn if trial)
    return list(islice(in_turn, MOST_REFITS))


def _refitted(
    trials: list[Trial], setup: Setup, coordinator: Coordinator, budget: Budget, listener: Listener
) -> Iterator[TrialResult]:
    clock = Clock(REFIT_SHARE * budget.clock.left)
    for trial in takewhile(lambda _: not coordinator.is_interrupted, trials):
        units = [Unit(trial.number, trial.candidate, fold) for fold in range(setup.folds)]
        outcomes = coordinator.run_units(units, clock)
        if len(outcomes) == len(units):
            folds = [outcomes[unit.key] for unit in units]
            predictions = [fold.predictions for fold in folds if fold.predictions is not None]
            scored = replace(trial, score=setup.score(predictions))
            listener.refitted(entry := TrialResult(scored, np.vstack(predictions), folds))
            yield entry


def _announce(setup: Setup, planner: Planner, executor: Executor, listener: Listener) -> None:
    data = setup.data
    task = f"Task: {data.task}"
    if data.target is not None:
        task += f", predicting {data.target.name!r}"
        if len(data.target.classes) == 2:
            task += f" (positive class: {data.target.labels[data.target.positive]!r})"
    listener.message(
        f"{task}, from {len(data.rows):,} rows and {len(data.schema.inputs):,} columns."
    )
    for change in data.changes:
        listener.message(change)
    size = "" if planner.grid is None else f" The grid has {len(planner.grid):,} points."
    listener.message(
        f"Scoring {setup.metric.name} on {setup.validation}, with {executor.slots} workers.{size}"
    )


def _no_model(coordinator: Coordinator, setup: Setup, budget: Budget, reserve: float) -> InputError:
    reasons = "".join(
        f"\n  {count} × {reason}" for reason, count in coordinator.failures.most_common(5)
    )
    if coordinator.failures and (not coordinator.unfinished or coordinator.failures.total() > 2):
        return InputError(f"Every trial failed, so there is no model. The reasons:{reasons}")
    # Start-up, then a first trial that is at least as slow as what was seen of it.
    needed = (
        budget.clock.elapsed
        + reserve
        + 2
        + coordinator.slowest_fit * setup.folds / 2
        + setup.data.rows.values.size * 2e-7
    )
    return too_little_time(budget.clock.budget, needed, reasons)


def _summary(
    setup: Setup, conclusion: Conclusion, coordinator: Coordinator, budget: Budget
) -> dict[str, Any]:
    members = [
        {
            "trial": trial.number,
            "algorithm": trial.candidate.algorithm,
            "weight": round(weight, 4),
            "seconds": trial.seconds,
        }
        for trial, weight in conclusion.members
    ]
    first, runner_up, estimate = conclusion.members[0][0], conclusion.runner_up, conclusion.estimate
    winner = {
        "algorithm": first.candidate.algorithm,
        "trial": first.number,
        "params": first.candidate.settings,
    }
    if len(members) > 1:
        winner = {"algorithm": "ensemble", "trial": None, "params": {}}
    return {
        "status": "interrupted" if coordinator.is_interrupted else "finished",
        "late": coordinator.overtime.explanation(),
        "task": setup.data.task.value,
        "target": setup.data.target and setup.data.target.name,
        "metric": setup.metric.name,
        "higher_is_better": setup.metric.higher_is_better,
        "rows": len(setup.data.rows),
        "validation": setup.validation,
        "estimate": {"value": estimate.value, "low": estimate.low, "high": estimate.high},
        "baseline": conclusion.baseline,
        "baseline_name": conclusion.baseline_name,
        "beats_baseline": estimate.beats["baseline"],
        "winner": winner | {"score": conclusion.score},
        "members": members,
        "runner_up": runner_up
        and {
            "trial": runner_up.number,
            "algorithm": runner_up.candidate.algorithm,
            "score": runner_up.score,
            "differs": estimate.beats.get("runner_up", False),
        },
        "trials": {state: coordinator.states[state] for state in ("complete", "pruned", "failed")},
        "failures": dict(coordinator.failures.most_common(5)),
        "elapsed_s": round(budget.clock.elapsed, 2),
        "ended_at": time.time(),
        "mlflow_run_id": None,
        "findings": [asdict(finding) for finding in setup.data.findings],
        "changes": setup.data.changes,
    } | conclusion.extras

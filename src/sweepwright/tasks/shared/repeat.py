"""Runs a recipe's members as the trials of a run, with no search."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sweepwright.core.trial import Trial
from sweepwright.ensemble.library import TrialResult
from sweepwright.models.recipe import Recipe
from sweepwright.tasks.base import Conclusion, Runtime
from sweepwright.tasks.shared.refit import choice_of, fit_recipe
from sweepwright.tasks.shared.scoring import FoldScoring
from sweepwright.tasks.shared.summary import concluded
from sweepwright.tasks.shared.task import TableTask
from sweepwright.tuning.budget import Allowance
from sweepwright.tuning.callback import Callback
from sweepwright.tuning.objective import JobResult
from sweepwright.tuning.sampler import Proposal, Sampler
from sweepwright.tuning.study import Study


class _RecipeSampler(Sampler):
    """Each member keeps its number, and so its seed."""

    def __init__(self, recipe: Recipe) -> None:
        self._members = {member.trial: member for member in recipe.members}
        self.size = len(self._members)

    def skips(self, number: int) -> bool:
        return number < max(self._members) and number not in self._members

    def propose(self, number: int, allowance: Allowance | None) -> Proposal | None:
        return Proposal(self._members[number].candidate) if number in self._members else None


class _Collector(Callback):
    def __init__(self, runtime: Runtime) -> None:
        self.entries: dict[int, TrialResult] = {}
        self._checkpoints = runtime.checkpoints

    def trial_finished(self, trial: Trial, results: Sequence[JobResult]) -> None:
        if trial.state == "complete":
            self.entries[trial.number] = TrialResult.of(trial, results)
            self._checkpoints.save(self.entries[trial.number])


def repeat(task: TableTask, recipe: Recipe, runtime: Runtime) -> Conclusion:
    """The recipe's model on the task's data, with a fresh estimate, calibration and bounds."""
    dispatcher, collector = runtime.dispatcher, _Collector(runtime)
    study = Study(FoldScoring(task), _RecipeSampler(recipe), None, [collector, runtime.callback])
    for change in task.data.changes:
        runtime.callback.message(change)
    runtime.callback.message(
        f"Fitting the model's {len(recipe.members)} members on {len(task.data.rows):,} rows, "
        f"and scoring {task.metric.name} on {task.validation}."
    )
    dispatcher.executor.make_room(task.data.rows.values.nbytes)
    dispatcher.executor.load(task.objective)
    runtime.optimize(study)
    choice = choice_of(task, recipe, collector.entries)
    run_jobs = partial(dispatcher.run_all, timer=dispatcher.budget.timer())
    fitted = fit_recipe(task, task.recipe_of(choice), run_jobs, choice, task.further_jobs(choice))
    conclusion = concluded(task, fitted)
    return replace(conclusion, summary=runtime.summary(study) | conclusion.summary)

"""The one way from a recipe to a model: for a sweep's winner, for one trial, and on new rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError
from sweepwright.core.optional import OptionalSteps
from sweepwright.core.trial import Trial
from sweepwright.data.sentences import LIBRARIES
from sweepwright.ensemble.choice import EnsembleChoice, stacked
from sweepwright.ensemble.library import TrialResult
from sweepwright.models.base import Model
from sweepwright.models.recipe import Recipe
from sweepwright.tasks.shared.task import ALL_ROWS, Fitted, RunJobs, TableTask
from sweepwright.tuning.objective import Job


def fit_recipe(
    task: TableTask,
    recipe: Recipe,
    run_jobs: RunJobs,
    choice: EnsembleChoice | None = None,
    further_jobs: Sequence[Job] = (),
) -> Fitted:
    """Fits what the recipe needs on the task's data, with no search.

    Parameters
    ----------
    run_jobs : returns the results of those jobs that succeed in time.
    choice : the members' folds, where a sweep has fitted them on this data already.
    further_jobs : run beside the fits on all rows.
    """
    choice = choice or _cross_validated_choice(task, recipe, run_jobs)
    refitted = recipe.members if recipe.on_all_rows else []
    jobs = [Job(m.trial, m.candidate, ALL_ROWS, rounds=m.rounds) for m in refitted]
    results = run_jobs([*jobs, *further_jobs])
    ended = {job.trial: results[job.key] for job in jobs if job.key in results}
    # A fit that was cut short is not what the folds scored, so it is the last resort.
    usable = {number: result for number, result in ended.items() if not result.cut_short}
    not_refitted = [job.trial for job in jobs if job.trial not in usable]
    if task.needs_final_fit:
        if not (usable := usable or ended):
            raise InputError(
                "There was no time to fit the winner on all rows. "
                "`sweepwright resume RUN --time 30s` does that."
            )
        choice = choice.among(usable)
        recipe = replace(recipe, members=task.recipe_of(choice).members)
    optional = OptionalSteps(list(choice.skipped))
    refits = {number: result.opened_artifact() for number, result in usable.items()}
    model = task.assemble(choice, refits, optional)
    extras = {task.spaces[member.algorithm].family.extra for member in recipe.members}
    if any(text.embedder for text in task.data.schema.texts):
        extras |= set(LIBRARIES)
    model.about["extras"] = sorted(filter(None, extras))
    model.recipe, model.profile = recipe, task.profile
    return Fitted(model, choice, results, not_refitted, optional)


def fit_trial(task: TableTask, trial: Trial, run_jobs: RunJobs, predictions: Array | None) -> Model:
    """One trial on all rows. Its out-of-fold `predictions` spare the folds, if they are known."""
    entry = TrialResult(trial, np.empty(0) if predictions is None else predictions, None)
    choice = EnsembleChoice.of([(entry, 1.0)])
    recipe = replace(task.recipe_of(choice), on_all_rows=True)
    return fit_recipe(task, recipe, run_jobs, None if predictions is None else choice).model


def cross_validate(task: TableTask, trial: Trial, run_jobs: RunJobs) -> TrialResult | None:
    """Fits and scores a trial's folds again. None unless all of them finish."""
    jobs = [Job(trial.number, trial.candidate, fold) for fold in range(task.folds)]
    if len(results := run_jobs(jobs)) < len(jobs):
        return None
    folds = [results[job.key] for job in jobs]
    score = task.score([fold.output for fold in folds])
    return TrialResult.of(replace(trial, score=score), folds)


def _cross_validated_choice(task: TableTask, recipe: Recipe, run_jobs: RunJobs) -> EnsembleChoice:
    entries = {}
    for member in recipe.members:
        trial = Trial(member.trial, member.candidate, "complete", None, 0.0, rounds=member.rounds)
        if (entry := cross_validate(task, trial, run_jobs)) is None:
            raise InputError(f"Trial {member.trial} could not be fitted again. Tune anew.")
        entries[member.trial] = entry
    return choice_of(task, recipe, entries)


def choice_of(task: TableTask, recipe: Recipe, entries: dict[int, TrialResult]) -> EnsembleChoice:
    """The recipe's ensemble, from those of its members that have their folds in `entries`."""
    fitted = [member for member in recipe.members if member.trial in entries]
    total = sum(member.weight for member in fitted)
    members = [(entries[m.trial], m.weight / total if total else 1 / len(fitted)) for m in fitted]
    if task.scorer is not None and task.pipeline.search.ensemble:
        for entry in entries.values():
            entry.calibrate(task.scorer)
    choice = EnsembleChoice.of(members)
    return stacked(choice, task.scorer) if recipe.is_stacked and task.scorer else choice

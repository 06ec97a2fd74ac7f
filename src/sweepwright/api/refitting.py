"""`refit`: a model's recipe on new data, as a new run."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from sweepwright.api.loading import load
from sweepwright.api.preparing import Prepared, prepared_task, read_described, stored_settings
from sweepwright.api.result import Result
from sweepwright.api.starting import Start
from sweepwright.config.loading import load_pipeline, nested, overridden, portable
from sweepwright.config.pipeline import Pipeline
from sweepwright.core.errors import InputError, listed
from sweepwright.core.secrets import public_uri
from sweepwright.data.cells import match_name
from sweepwright.models.recipe import Recipe, RecipeMember
from sweepwright.store.run import RunFolder
from sweepwright.tracking.address import with_credentials
from sweepwright.tuning.budget import Budget
from sweepwright.tuning.callback import Callback

# These would change what the recipe is.
FIXED = ("task", "algorithms", "steps", "objective", "parameters", "monotone")


def refit(
    model: str | Path,
    data: Any,
    *,
    out: str | Path | None = None,
    force: bool = False,
    overrides: Mapping[str, Any] | None = None,
    trust: Iterable[str] = (),
    callback: Callback | None = None,
    budget: Budget | None = None,
) -> Result:
    """Fits a model's members again on new data, with no search, as `sweepwright refit` does.

    The estimate, the calibration, any threshold and the bounds are all made anew.

    Parameters
    ----------
    model : a run folder, an export, or an MLflow URI.
    data : the new table, as a path or a frame. It takes the place of the old one.
    out, force, overrides, callback, budget : as for `tune`.
    trust : as for `load`.

    Returns
    -------
    result : the new run's `Result`.

    Examples
    --------
    >>> refit("runs/churn", "customers-march.csv", out="runs/march").summary["estimate"]
    """
    budget, old = budget or Budget(), load(model, trust)
    run = RunFolder.open(Path(model)) if RunFolder(Path(model)).state_file.is_file() else None
    recipe = old.recipe or _recipe_of(run)
    is_frame = not isinstance(data, str | Path)
    settings = _settings(old, recipe, run, None if is_frame else data, overrides or {})
    origin = {
        "model": public_uri(str(model)),
        "sweep": run.state()["id"] if run else old.about.get("sweep"),
        "mlflow_run_id": run and (run.summary() or {}).get("mlflow_run_id"),
    }
    prepare = partial(_prepare, old, recipe, origin)
    return Start(out, force, callback, budget).table(settings, data if is_frame else None, prepare)


def _recipe_of(run: RunFolder | None) -> Recipe:
    """A model of format 1 holds none, but its run has all the parts."""
    if run is None:
        raise InputError(
            "This export is from a release that stored no recipe. Refit the run that it came from."
        )
    summary, trials = run.finished_summary(), {trial.number: trial for trial in run.trials()}
    members = [RecipeMember.of(trials[m["trial"]], m["weight"]) for m in summary["members"]]
    pipeline = portable(stored_settings(run, as_started=True))
    return Recipe(pipeline, run.state()["plan"], members, bool(summary.get("corrected")), False)


def _settings(
    old: Any, recipe: Recipe, run: RunFolder | None, path: Any, overrides: Mapping[str, Any]
) -> Pipeline:
    further: dict[str, Any] = {}
    for key, value in overrides.items():
        further = overridden(further, nested(key, value))
    if fixed := further.keys() & FIXED:
        raise InputError(f"{fixed.pop()} is part of the recipe. Set it in `sweepwright tune`.")
    search = {"time": None, "trials": len(recipe.members), "workers": None, "memory": None}
    kept: dict[str, Any] = {"search": search, "data": {"path": path}}
    if len(labels := old.target.labels if hasattr(old, "target") else []) == 2:
        kept["data"]["positive"] = labels[old.target.positive]  # the rarer class may have changed
    if run:
        tracking = run.state()["pipeline"]["tracking"]
        kept["tracking"] = tracking | {"uri": tracking["uri"] and with_credentials(tracking["uri"])}
    settings = load_pipeline(recipe.pipeline, kept, further).with_task()
    if run and run.estimators_file.exists():
        algorithms = stored_settings(run, as_started=True).algorithms
        return settings.model_copy(update={"algorithms": algorithms})
    return settings


def _prepare(
    old: Any,
    recipe: Recipe,
    origin: dict[str, Any],
    settings: Pipeline,
    workers: int,
    timer: Budget,
) -> Prepared:
    from sweepwright.tasks.shared.preparing import prepare_task
    from sweepwright.tasks.shared.repeat import repeat
    from sweepwright.tasks.shared.task import TaskOptions

    table, described = read_described(settings)
    old.schema.select(table.columns, table.repeated)  # refuses a table that lacks an input
    # The programs that call the model do not send a column that has been added since.
    known = [*old.schema.header, *filter(None, [settings.data.target, settings.data.weight])]
    known += filter(None, [settings.validation.group, settings.validation.time])
    added = [name for name in table.columns if not match_name(name, known)]
    data = settings.data.model_copy(update={"ignore": [*settings.data.ignore, *added]})
    settings = settings.model_copy(update={"data": data})
    options = TaskOptions(workers, recipe.splits or None, refit_of=old)
    task = prepare_task(table, settings, options)
    if added:
        task.data.changes.append(f"Left out {listed(added)}, which the old model did not have.")
    then = {column.name: column.kind for column in old.schema.inputs}
    if changed := [c.name for c in task.data.schema.inputs if then.get(c.name) != c.kind]:
        task.data.changes.append(
            f"The old model did not read {listed(changed)} as this one does. Check the programs "
            "that call it, or set the kind in data.types."
        )
    prepared = prepared_task(task, described)
    return replace(
        prepared,
        sweep=partial(repeat, task, recipe),
        state=prepared.state | {"refit_of": origin},
        resolved=prepared.resolved | {"data": {"ignore": data.ignore}},
    )

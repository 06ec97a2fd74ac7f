"""Runs the sweep of the user's function or command."""

import io
import math
import re
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sweepwright.config.pipeline import Pipeline
from sweepwright.core.errors import InputError
from sweepwright.core.task_type import TaskType
from sweepwright.core.trial import Trial
from sweepwright.tasks.base import Conclusion, Runtime
from sweepwright.tasks.custom.command import CommandObjective, check_placeholders
from sweepwright.tasks.custom.failures import FailureWatch
from sweepwright.tasks.custom.function import FunctionObjective, check_signature
from sweepwright.tasks.custom.locating import import_function, send_module_along, working_folder
from sweepwright.tasks.custom.objective import CodeObjective
from sweepwright.tuning.callback import Callback
from sweepwright.tuning.curves import CurvePruner
from sweepwright.tuning.notation import read_parameters
from sweepwright.tuning.objective import JobResult, Scoring
from sweepwright.tuning.optuna_study import OptunaPruner, sampler_for
from sweepwright.tuning.pruner import Pruner
from sweepwright.tuning.space import Dimension, Range
from sweepwright.tuning.study import Study

if TYPE_CHECKING:
    from optuna.pruners import BasePruner
    from optuna.samplers import BaseSampler

# A best value within this share of a range's end suggests that the range is too narrow.
EDGE_SHARE = 0.03


@dataclass(frozen=True)
class LiveObjects:
    """What only a Python caller can give: the function itself, and Optuna's own objects."""

    function: Callable[..., Any] | None = None
    sampler: BaseSampler | None = None
    pruner: BasePruner | None = None


class _RepeatScoring(Scoring):
    def details(self, by_step: list[dict[str, Any]]) -> dict[str, Any]:
        """The first repeat's curves, and whatever made the last one fail."""
        return by_step[-1] | by_step[0]


class _FileCollector(Callback):
    """Unpacks the files that come back from a cluster."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def trial_finished(self, trial: Trial, results: Sequence[JobResult]) -> None:
        for packed in filter(None, (result.opened_artifact() for result in results)):
            with zipfile.ZipFile(io.BytesIO(packed)) as files:
                files.extractall(self._folder / str(trial.number))


class CodeSweep:
    """Checks the code against its parameters as it is made, before anything is written."""

    def __init__(self, pipeline: Pipeline, source: Path | None, live: LiveObjects) -> None:
        code, self._search, self._live = pipeline.objective, pipeline.search, live
        assert code is not None
        self.parameters = read_parameters(pipeline.parameters, self._search.method == "grid")
        if self._search.method == "grid":
            self.parameters.grid()  # refuses one that is too large
        metric = code.metric or self._search.metric
        self.scoring = _RepeatScoring(metric or "score", code.direction == "maximize", code.repeats)
        common: dict[str, Any] = {
            "metric": metric,
            "repeats": code.repeats,
            "first_seed": self._search.seed,
            "working_folder": working_folder(code, source),
        }
        self.objective: CodeObjective
        if code.command:
            extras = check_placeholders(code.command, self.parameters)
            self.objective = CommandObjective(
                name=_name_of(code.command), command=code.command, **common
            )
        else:
            assert code.function is not None
            function = live.function or import_function(code.function, common["working_folder"])
            name = re.split("[:.]", code.function)[-1].strip("<>")
            extras = check_signature(function, name, self.parameters)
            self.objective = FunctionObjective(
                name=name, function=function, extras=extras, **common
            )
            if self._search.dask:
                send_module_along(function)
        if code.repeats > 1 and "seed" not in extras:
            raise InputError(
                f"objective.repeats is {code.repeats}, and each repeat needs its own seed. "
                'Give the function a `seed` argument, or the command "{seed}", '
                "and leave it out of parameters."
            )

    def run(self, runtime: Runtime) -> Conclusion:
        """Searches until the budget says so. There is no model, only the best parameters."""
        budget, executor = runtime.dispatcher.budget, runtime.dispatcher.executor
        budget.job_seconds = budget.job_seconds or math.inf  # nobody knows how long the code needs
        budget.has_result = any(trial.state == "complete" for trial in runtime.earlier)
        callbacks = [runtime.callback, FailureWatch(self.parameters, runtime)]
        if runtime.trials_folder and self._search.dask:
            callbacks.insert(0, _FileCollector(runtime.trials_folder))
        elif runtime.trials_folder:
            self.objective.trials_folder = runtime.trials_folder.resolve()
        executor.load(self.objective)
        study = self._study(len(runtime.earlier), callbacks)
        self._announce(study, executor.slots, runtime.callback.message)
        runtime.optimize(study)
        executor.close()
        return Conclusion(None, runtime.summary(study) | self._summary(study), {})

    def _study(self, earlier: int, callbacks: list[Callback]) -> Study:
        live, search, name = self._live, self._search, self.objective.name
        sampler = sampler_for(
            name, self.parameters, self.scoring, search, earlier, live.sampler, live.pruner
        )
        pruner: Pruner | None = CurvePruner(self.scoring) if search.prunes else None
        if live.pruner is not None:
            pruner = OptunaPruner(sampler, by_epoch=True)
        return Study(self.scoring, sampler, pruner, callbacks)

    def _announce(self, study: Study, workers: int, tell: Callable[[str], None]) -> None:
        scoring = self.scoring
        goal = f"{'highest' if scoring.higher_is_better else 'lowest'} {scoring.metric_name}"
        grid = f" The grid has {study.sampler.size:,} points." if study.sampler.size else ""
        tell(f"Tuning {self.objective.name} for the {goal}, with {workers} workers.{grid}")
        for name, dimension in self.parameters.searched.items():
            is_log = isinstance(dimension, Range) and dimension.log
            tell(f"  {name}: {dimension}{', on a log scale' * is_log}")

    def _summary(self, study: Study) -> dict[str, Any]:
        best = study.best
        assert best is not None
        params, named = (
            best.candidate.params,
            {"trial": best.number, "algorithm": self.objective.name},
        )
        edges = {
            name: _edge(each, params.get(name)) for name, each in self.parameters.searched.items()
        }
        return {
            "task": TaskType.CUSTOM.value,
            "best_params": params,
            "best_score": best.score,
            "winner": named | {"params": params, "score": best.score, "reason": best.reason},
            "members": [named | {"weight": 1.0, "seconds": best.seconds}],
            "start_score": study.first_score if self.parameters.start else None,
            "repeats": self.scoring.steps,
            "searched": {
                name: {
                    "log": isinstance(each, Range) and each.log,
                    "range": isinstance(each, Range),
                }
                for name, each in self.parameters.searched.items()
            },
            "at_edge": {name: end for name, end in edges.items() if end},
            "findings": [],
        }


def _name_of(command: list[str]) -> str:
    """The script, if the command names one, and else the program."""
    scripts = (part for part in command[1:3] if re.fullmatch(r"[\w./\\:-]+\.[A-Za-z]{1,4}", part))
    return Path(next(scripts, command[0])).name


def _edge(dimension: Dimension, value: Any) -> str | None:
    """`low` or `high`, if the value lies at that end. Zero is an end that cannot be moved."""
    if isinstance(dimension, Range):
        near_low, near_high = dimension.at(EDGE_SHARE), dimension.at(1 - EDGE_SHARE)
        low = dimension.low
    elif dimension.size > 2 and all(type(each) in (int, float) for each in dimension.values):
        low = near_low = min(dimension.values)
        near_high = max(dimension.values)
    else:
        return None
    if value is None:
        return None
    if value <= near_low and low != 0:
        return "low"
    return "high" if value >= near_high else None

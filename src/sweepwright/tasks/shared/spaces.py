"""Joins what a pipeline says of algorithms and steps with the built-in spaces."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from sweepwright.algorithms.base import Family
from sweepwright.algorithms.own import own_family
from sweepwright.config.own_estimators import own_source
from sweepwright.config.pipeline import Pipeline
from sweepwright.core.errors import InputError, unknown
from sweepwright.core.imports import require_extra
from sweepwright.core.task_type import TaskType
from sweepwright.core.trial import Candidate, Params
from sweepwright.features.preprocessing import STEPS
from sweepwright.tuning.notation import read_choice, read_range
from sweepwright.tuning.parameters import Parameters, refuse_large_grid
from sweepwright.tuning.space import (
    Choice,
    Dimension,
    Hyperparameter,
    Space,
    size_of,
)

STEP_PREFIX = "steps."
WITHOUT_FRAME = (TaskType.CLUSTERING, TaskType.FORECASTING)


@dataclass(frozen=True)
class FamilySpace:
    """One algorithm family's search space.

    Attributes
    ----------
    dimensions : its hyperparameters, and its preprocessing steps under `STEP_PREFIX`.
    is_built_in : false if the user listed hyperparameters, or brought the algorithm.
    stated_steps : for each step that the user listed, the options that are allowed.
    """

    family: Family
    dimensions: Space
    is_built_in: bool
    stated_steps: dict[str, list[str]]

    def candidate(self, point: Params) -> Candidate:
        """The candidate at a point of the space, with the family's default for other steps."""
        steps = {
            name.removeprefix(STEP_PREFIX): value
            for name, value in point.items()
            if name.startswith(STEP_PREFIX)
        }
        params = {name: value for name, value in point.items() if not name.startswith(STEP_PREFIX)}
        return Candidate(self.family.name, params, self.family.steps | steps)

    def point(self, candidate: Candidate) -> Params:
        """A candidate as a point of the space, with defaults for its unset hyperparameters."""
        steps = {STEP_PREFIX + name: value for name, value in candidate.steps.items()}
        return self.family.with_defaults(candidate.params) | steps

    def starting_from(self, candidate: Candidate) -> Candidate:
        """The candidate with its family's default steps, within those that the user allows."""
        steps = self.family.steps | candidate.steps
        steps |= {
            name: allowed[0]
            for name, allowed in self.stated_steps.items()
            if steps.get(name) not in allowed
        }
        return replace(candidate, steps=steps)

    @property
    def size(self) -> float:
        """How many different candidates there are."""
        return size_of(self.dimensions)

    def grid(self) -> Iterator[Candidate]:
        """The candidates of a grid search."""
        return map(self.candidate, Parameters(self.dimensions).points(lambda each: each.grid()))


def build_spaces(
    pipeline: Pipeline,
    known: Mapping[str, Family],
    defaults: list[str],
    useless: Mapping[str, set[str]],
) -> dict[str, FamilySpace]:
    """The search space of each family in the sweep, by name.

    Parameters
    ----------
    known : the built-in families that the task can use.
    defaults : those that are searched if the pipeline lists none.
    useless : for each step, the built-in options that do nothing for this table.
    """
    steps = _stated_steps(pipeline.steps)
    is_grid = pipeline.search.method == "grid"
    spaces = {}
    for name, given in (pipeline.algorithms or dict.fromkeys(defaults)).items():
        if own_source(name, given) is None:
            family, given = _built_in_family(name, known), given or {}
        else:
            family, given = own_family(name, given or {})
        if family.takes_frame and pipeline.stated_task in WITHOUT_FRAME:
            raise InputError(f"algorithms.{name}: only classification and regression give a frame.")
        dimensions = {key: _dimension(family, key, value, is_grid) for key, value in given.items()}
        is_built_in = not given and not family.is_own
        if is_built_in:
            dimensions = _built_in_dimensions(family, useless, is_grid)
        for step, options in steps.items():
            dimensions[STEP_PREFIX + step] = Choice(tuple(options))
        spaces[family.name] = FamilySpace(family, dimensions, is_built_in, steps)
    if is_grid:
        refuse_large_grid(sum(_grid_size(space) for space in spaces.values()))
    return spaces


def _built_in_dimensions(
    family: Family, useless: Mapping[str, set[str]], is_grid: bool
) -> dict[str, Dimension]:
    """What is searched by default. A grid takes only the first two hyperparameters."""
    searched = [
        (name, hyperparameter.search)
        for name, hyperparameter in family.hyperparameters.items()
        if hyperparameter.search is not None
    ]
    if is_grid:
        return dict(searched[:2])
    dimensions: dict[str, Dimension] = dict(searched)
    for step, options in family.searched_steps.items():
        useful = tuple(option for option in options if option not in useless.get(step, ()))
        if len(useful) > 1:
            dimensions[STEP_PREFIX + step] = Choice(useful)
    return dimensions


def _grid_size(space: FamilySpace) -> int:
    return math.prod(len(dimension.grid()) for dimension in space.dimensions.values())


def _stated_steps(steps: dict[str, list[str]]) -> dict[str, list[str]]:
    for name, options in steps.items():
        if name not in STEPS:
            raise unknown("key in steps", name, STEPS)
        if not options:
            raise InputError(
                f"steps.{name} is an empty list. List at least one of {', '.join(STEPS[name])}."
            )
        for option in options:
            if option not in STEPS[name]:
                raise unknown(f"value for steps.{name}", option, STEPS[name])
    return {name: list(dict.fromkeys(options)) for name, options in steps.items()}


def _built_in_family(name: str, known: Mapping[str, Family]) -> Family:
    if (family := known.get(name.lower())) is None:
        raise unknown("algorithm for this task", name, known)
    if family.extra:
        require_extra(family.extra, family.extra)
    return family


def _dimension(family: Family, key: str, value: Any, is_grid: bool) -> Dimension:
    where = f"algorithms.{family.name}.{key}"
    hyperparameter = family.hyperparameters.get(key)
    if hyperparameter is None and not family.is_own:
        raise unknown(f"hyperparameter of {family.name}", key, family.hyperparameters)
    if isinstance(value, dict) and (hyperparameter or {"low", "high"} & value.keys()):
        span = read_range(where, value, is_grid)
        if hyperparameter is None:
            return span
        _checked(f"{where}.low", span.low, hyperparameter)
        _checked(f"{where}.high", span.high, hyperparameter)
        return replace(
            span, integer=bool(hyperparameter.accepts and hyperparameter.accepts.integer)
        )
    values = read_choice(where, value).values
    if hyperparameter is None:
        return Choice(values)
    return read_choice(where, [_checked(where, option, hyperparameter) for option in values])


def _checked(where: str, value: Any, hyperparameter: Hyperparameter) -> Any:
    if not hyperparameter.allows(value):
        raise InputError(f"{where} is {value!r}, but must be {hyperparameter}.")
    if isinstance(value, float) and hyperparameter.accepts and hyperparameter.accepts.integer:
        return int(value)
    return value

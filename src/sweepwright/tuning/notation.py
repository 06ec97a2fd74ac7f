"""Reads the notation of a search space: a value, a list, or a range."""

import math
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from sweepwright.config.loading import validated
from sweepwright.config.pipeline import Bounds
from sweepwright.core.errors import InputError, listed, unknown
from sweepwright.core.trial import Params
from sweepwright.tuning.parameters import Parameters
from sweepwright.tuning.space import Choice, Range, Space

MOST_PARAMETERS = 500


def read_parameters(
    given: Mapping[str, Any], is_grid: bool, section: str = "parameters"
) -> Parameters:
    """The space that a pipeline's `parameters` describe. A fault in them raises `InputError`."""
    if not 0 < len(given) <= MOST_PARAMETERS:
        raise InputError(
            f"{section} must name 1 to {MOST_PARAMETERS} parameters, each with a value, a list "
            "or a range such as {low: 1e-4, high: 1, log: true}."
        )
    dimensions, conditions, start = {}, {}, {}
    for name, entry in given.items():
        where = f"{section}.{name}"
        entry = dict(entry) if isinstance(entry, Mapping) else {"values": entry}
        for key in entry.keys() - {*Bounds.model_fields, "values", "when", "start"}:
            raise unknown(f"key in {where}", key, [*Bounds.model_fields, "values", "when", "start"])
        if "when" in entry:
            conditions[name] = entry.pop("when")
        if "start" in entry:
            start[name] = entry.pop("start")
        is_listed = entry.keys() == {"values"}
        dimensions[name] = (
            read_choice(where, entry["values"]) if is_listed else read_range(where, entry, is_grid)
        )
        if name in start and start[name] not in dimensions[name]:
            raise InputError(f"{where}.start is {start[name]!r}, but must be {dimensions[name]}.")
    conditions = {
        n: _condition(f"{section}.{n}.when", c, dimensions) for n, c in conditions.items()
    }
    return Parameters(_parents_first(dimensions, conditions, section), conditions, start)


def read_choice(where: str, values: Any) -> Choice:
    """A list is searched, and anything else is fixed."""
    values = values if isinstance(values, list) else [values]
    if not values:
        raise InputError(f"{where} is an empty list. Give it a value, or leave it out.")
    return Choice(tuple({repr(value): value for value in values}.values()))


def read_range(where: str, given: Params, is_grid: bool) -> Range:
    """Whole ends give whole numbers, except for 0 to 1, unless `integer` says otherwise."""
    bounds = validated(Bounds, given, where)
    low, high = bounds.low, bounds.high
    if not (math.isfinite(high - low) and low <= high):
        raise InputError(f"{where}: low ({low:g}) must not be above high ({high:g}). Swap them.")
    if bounds.log and low <= 0:
        raise InputError(f"{where}: a log range must start above zero. Raise low, or remove log.")
    if is_grid and bounds.points is None:
        raise InputError(
            f"{where} is a range, and a grid needs its points. Add `points: 5`, or list the values."
        )
    integer = bounds.integer
    if integer is None:
        integer = all(isinstance(given[end], int) for end in ("low", "high")) and (low, high) != (
            0,
            1,
        )
    if integer and (low % 1 or high % 1):
        raise InputError(f"{where} is a range of whole numbers, so its ends must be whole too.")
    return Range(low, high, bounds.log, integer, bounds.points)


def _condition(where: str, given: Any, dimensions: Space) -> dict[str, list[Any]]:
    if not isinstance(given, Mapping) or not given:
        raise InputError(
            f"{where} must name a parameter and its value, such as {{optimizer: sgd}}."
        )
    condition = {}
    for parent, values in given.items():
        if parent not in dimensions:
            raise unknown(f"parameter in {where}", parent, dimensions)
        if not isinstance(choices := dimensions[parent], Choice):
            raise InputError(
                f"{where} names {parent!r}, which is a range. List its values instead."
            )
        condition[parent] = list(read_choice(where, values).values)
        for value in condition[parent]:
            if value not in choices:
                raise unknown(f"value of {parent} in {where}", value, choices.values)
    return condition


def _parents_first(dimensions: Space, conditions: Mapping[str, Any], section: str) -> Space:
    try:
        TopologicalSorter(conditions).prepare()
    except CycleError as error:
        raise InputError(
            f"In {section}, {listed(error.args[1][1:])} depend on each other. Remove a `when`."
        ) from None
    ordered: Space = {}

    def add(name: str) -> None:
        if name not in ordered:
            for parent in conditions.get(name, ()):
                add(parent)
            ordered[name] = dimensions[name]

    for name in dimensions:
        add(name)
    return ordered

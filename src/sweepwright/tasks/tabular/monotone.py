"""Keeps a model monotone in some columns, by allowing only the parts that keep their order.

An average with weights above zero, a calibration and a target's transform keep it too.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sweepwright.algorithms.registry import FAMILIES
from sweepwright.config.own_estimators import own_source
from sweepwright.config.pipeline import Pipeline
from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError, listed
from sweepwright.core.task_type import TaskType
from sweepwright.data.cells import find_column, match_name
from sweepwright.data.dataset import Dataset
from sweepwright.data.schema import Rows
from sweepwright.models.preprocessor import Preprocessor

# These mix columns, so that one column's rise may lower another's result.
MIXING_STEPS = {"scaling": "unit_length", "selection": "pca", "expansion": "rotation"}
FAR = 1e30


def directions(pipeline: Pipeline, data: Dataset) -> dict[int, int]:
    """By the column's index: 1 if the last output must rise with it, and -1 if it must fall."""
    if pipeline.monotone and data.task is TaskType.MULTICLASS:
        raise InputError(
            "monotone is for regression and two classes, and there are more. Remove it."
        )
    assert data.target is not None
    is_flipped = data.task is TaskType.BINARY and data.target.positive == 0
    inputs, found = {column.name: column for column in data.schema.inputs}, {}
    for stated, direction in pipeline.monotone.items():
        if (name := match_name(stated, inputs)) is None:
            unused = find_column(stated, data.schema.header, "monotone")
            data.changes.append(f"monotone names {unused!r}, which the model does not read.")
        elif inputs[name].kind != "numeric":
            raise InputError(
                f"monotone names {name!r}, which is {inputs[name].kind}. It takes numbers only: "
                "remove that column from it, or set the column's kind in data.types."
            )
        else:
            found[list(inputs).index(name)] = 1 if (direction == "increasing") != is_flipped else -1
    return found


def restricted(pipeline: Pipeline, tell: Callable[[str], None]) -> Pipeline:
    """The pipeline without the listed algorithms and steps that cannot keep a column monotone."""
    able = [name for name, family in FAMILIES.items() if family.takes_monotone]
    algorithms = {
        name: given
        for name, given in pipeline.algorithms.items()
        if own_source(name, given) is None
        and (name.lower() in able or name.lower() not in FAMILIES)
    }
    left_out = [name for name in pipeline.algorithms if name not in algorithms]
    if left_out and not algorithms:
        raise InputError(f"{listed(left_out)} cannot be monotone. Choose among {', '.join(able)}.")
    steps = dict(pipeline.steps)
    for step, option in MIXING_STEPS.items():
        if option in steps.get(step, ()):
            left_out.append(f"steps.{step}: {option}")
            steps[step] = [other for other in steps[step] if other != option]
            if not steps[step]:
                raise InputError(f"{left_out[-1]} cannot be monotone. Choose another value.")
    if left_out:
        tell(f"Left out {listed(left_out, 20)}, which cannot be monotone.")
    return pipeline.model_copy(update={"algorithms": algorithms, "steps": steps})


def matrix_directions(preprocessor: Preprocessor, rows: Rows, by_index: dict[int, int]) -> Array:
    """The direction for each column of the matrix, found by moving a row from end to end."""
    ends = rows.take(np.zeros(2, int))
    values = ends.values.copy()
    values[:, list(by_index)] = np.outer([-FAR, FAR], list(by_index.values()))
    with np.errstate(over="ignore"):
        low, high = preprocessor.transform(replace(ends, values=values))
    return (high > low).astype(int) - (high < low)

"""A linear model's coefficients in the data's own units."""

from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np

from sweepwright.core.arrays import Array, thinned
from sweepwright.data.schema import Schema
from sweepwright.models.predictors.dense import Dense
from sweepwright.models.steps import Impute, Keep, Project, Rescale
from sweepwright.tasks.tabular.ensemble import Ensemble

MOST_COEFFICIENTS = 200
MOST_PATH_VALUES = 10_000


def describe_coefficients(
    model: Any, schema: Schema, path: list[tuple[int, Array]]
) -> dict[str, Any]:
    """A fold model's `coefficients` and `intercept`, in the data's own units.

    Empty unless the whole model is one linear equation (of log odds, for two classes). A `path`
    of weights by epoch adds a `coefficient_path`.
    """
    dense, steps = model.predictor, model.preprocessor.steps
    is_linear = isinstance(dense, Dense) and len(dense.weights) == 1 and dense.terms is None
    is_transformed = model.trend or (model.scale and model.scale.transform != "none")
    if not is_linear or dense.classes > 2 or is_transformed:
        return {}
    is_affine = all(isinstance(step, Impute | Rescale | Keep | Project) for step in steps)
    if model.preprocessor.width > MOST_COEFFICIENTS or not is_affine:
        return {}
    names = model.preprocessor.names(schema)
    if len(names) > MOST_COEFFICIENTS:
        return {}
    # The steps are affine, so their effect on the origin and on each unit vector says it all.
    images = model.preprocessor.apply_steps(np.vstack([np.eye(len(names)), np.zeros(len(names))]))
    images[:-1] -= images[-1]
    spread, center = (model.scale.spread, model.scale.center) if model.scale else (1.0, 0.0)

    def in_own_units(weights: Array) -> list[float]:
        values = images @ weights[:-1, 0] * spread
        values[-1] += float(weights[-1, 0]) * spread + center
        return values.tolist()

    final = in_own_units(np.vstack([dense.weights[0], dense.biases[0]]))
    details: dict[str, Any] = {
        "coefficients": dict(zip(names, final, strict=False)),
        "intercept": final[-1],
    }
    if path:
        chosen = thinned(np.arange(len(path))[::-1], max(20, MOST_PATH_VALUES // len(final)))[::-1]
        details["coefficient_path"] = [[path[i][0], *in_own_units(path[i][1])] for i in chosen]
    return details


def average_equation(
    details: list[dict[str, Any]], weights: list[float] | None = None
) -> dict[str, Any]:
    """The weighted average of equations. Empty unless each of `details` holds one."""
    if not all("coefficients" in each for each in details):
        return {}
    names = dict.fromkeys(name for each in details for name in each["coefficients"])
    coefficients = {
        name: fmean([each["coefficients"].get(name, 0) for each in details], weights)
        for name in names
    }
    intercept = fmean([each["intercept"] for each in details], weights)
    return {"coefficients": coefficients, "intercept": intercept}


def ensemble_equation(ensemble: Ensemble, schema: Schema) -> dict[str, Any]:
    """The ensemble as one equation.

    Empty unless it is an average of linear equations, with no sigmoid between members.
    """
    models = [
        replace(model, preprocessor=branch.preprocessor)
        for branch in ensemble.branches
        for model in branch.models
    ]
    has_classes = models[0].scale is None
    if ensemble.stacker or (has_classes and len(ensemble.weights) > 1):
        return {}
    equations = [describe_coefficients(model, schema, []) for model in models]
    return average_equation(equations, (ensemble.weights @ ensemble.averaging).tolist())

"""Joins fold models into an ensemble, in which those with equal steps share one matrix."""

from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

import numpy as np

from sweepwright.models.calibration import Calibration
from sweepwright.models.fold_model import FoldModel
from sweepwright.models.stacker import Stacker
from sweepwright.tasks.tabular.ensemble import Branch, Ensemble


@dataclass(frozen=True)
class Member:
    """One trial in an ensemble: its fold models, its weight and its own calibration."""

    models: list[FoldModel]
    weight: float = 1.0
    calibration: Calibration | None = None


def ensemble_of(members: list[Member], stacker: Stacker | None = None) -> Ensemble:
    """The members' ensemble, with one branch for each distinct fitted preprocessor."""
    branches: list[Branch] = []
    for index, member in enumerate(members):
        for model in member.models:
            assert model.preprocessor is not None
            branch = next((branch for branch in branches if _has_steps_of(branch, model)), None)
            if branch is None:
                branch = Branch(model.preprocessor, [], [])
                branches.append(branch)
            branch.models.append(replace(model, preprocessor=None))
            branch.members.append(index)
    calibrations = [member.calibration for member in members if member.calibration]
    powers = np.array([[calibration.power] for calibration in calibrations])
    together = Calibration(powers, calibrations[0].floor) if calibrations else None
    weights = np.array([member.weight for member in members])
    return Ensemble(branches, weights, together, stacker)


def _has_steps_of(branch: Branch, model: FoldModel) -> bool:
    """The key is not enough: a resumed sweep's earlier trials may come from another release."""
    is_alike = branch.models[0].key == model.key
    return is_alike and _are_equal(branch.preprocessor, model.preprocessor)


def _are_equal(first: Any, second: Any) -> bool:
    if type(first) is not type(second):
        return False
    if is_dataclass(first):
        return all(
            _are_equal(getattr(first, field.name), getattr(second, field.name))
            for field in fields(first)
        )
    if isinstance(first, dict):
        return first == second
    if isinstance(first, list | tuple):
        return len(first) == len(second) and all(map(_are_equal, first, second, strict=True))
    return np.array_equal(first, second, equal_nan=np.asarray(first).dtype.kind == "f")

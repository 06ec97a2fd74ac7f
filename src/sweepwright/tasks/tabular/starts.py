"""The portfolio of starting points, and the steps that are of no use on a given table."""

import json
from dataclasses import replace
from importlib import resources

from sweepwright.config.tuned.training import PREPROCESSING
from sweepwright.core.task_type import TaskType
from sweepwright.core.trial import Candidate, Params
from sweepwright.data.dataset import Dataset
from sweepwright.features.base import TrainingData
from sweepwright.features.codes import find_codes
from sweepwright.features.target import is_skewed


def read_portfolio() -> list[Candidate]:
    """The starting points for classification and regression, in order of gain for the time."""
    text = (
        resources.files("sweepwright.tasks.tabular")
        .joinpath("portfolio.json")
        .read_text(encoding="utf-8")
    )
    return [Candidate(**entry) for entry in json.loads(text)]


def starts_for(useless: dict[str, set[str]], is_default: bool) -> list[Candidate]:
    """The portfolio, fitted to a table on which those options are `useless`."""
    starts = [without_steps(start, useless) for start in read_portfolio()]
    if useless["screening"] or not is_default:
        return starts
    # Screening finds a few columns among many, and loses a signal that is spread over all. So
    # every third start goes without.
    screened = [replace(start, steps=start.steps | {"screening": "useful"}) for start in starts]
    screened[2::3] = starts[2::3]
    return screened


def table_steps(data: Dataset) -> Params:
    """The options that this table calls for, which every trial of a default sweep takes."""
    classes = len(data.target.classes) if data.target else 0
    steps = {}
    if find_codes(TrainingData(data.schema, data.rows, data.y, classes, time=data.time_column)):
        steps["numbers"] = "codes"
    if data.time_column is not None:
        steps |= {"dates": "periods", "recency": "weighted"}
        steps |= {} if classes else {"trend": "damped"}
    return steps


def useless_steps(data: Dataset, common: Params) -> dict[str, set[str]]:
    """The built-in options that would change nothing, or only harm, beside the `common` ones."""
    numbers = len(data.schema.indices("numeric"))
    categories = len(data.schema.indices("categorical")) + 2 * ("numbers" in common)
    engineered = {"pairs", "all"} if numbers < 2 else set()
    engineered |= {"crosses", "all"} if categories < 2 else set()
    is_transformed = data.task is TaskType.REGRESSION and is_skewed(data.y)
    return {
        "screening": set() if len(data.schema.columns) > PREPROCESSING.wide_columns else {"useful"},
        "engineered": engineered,
        "target_transform": set() if is_transformed else {"log", "sqrt"},
    }


def without_steps(candidate: Candidate, useless: dict[str, set[str]]) -> Candidate:
    """The candidate, less the options that are `useless` on this table."""
    steps = dict(candidate.steps)
    if steps.get("engineered") == "all":  # half of it may still be of use
        halves = [half for half in ("pairs", "crosses") if half not in useless["engineered"]]
        steps["engineered"] = halves[0] if len(halves) == 1 else "all"
    useful = {name: option for name, option in steps.items() if option not in useless.get(name, ())}
    return replace(candidate, steps=useful)

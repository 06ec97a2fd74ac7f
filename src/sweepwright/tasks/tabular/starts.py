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
    # Screening finds a few columns among many, and loses a signal that is spread over all. Codes
    # can hide a number's order. So every third start goes without.
    bets = {"screening": "useful", "numbers": "codes"} if is_default else {}
    bets = {step: option for step, option in bets.items() if not useless[step]}
    betting = [replace(start, steps=start.steps | bets) for start in starts]
    betting[2::3] = starts[2::3]
    return betting


def steps_for_later_rows(data: Dataset) -> Params:
    """What every trial of a default sweep takes, if the rows follow a time.

    These are not searched, since only later rows could show their worth.
    """
    if data.time_column is None:
        return {}
    trend = {} if data.task.has_classes else {"trend": "damped"}
    return {"dates": "periods", "recency": "weighted"} | trend


def useless_steps(data: Dataset) -> dict[str, set[str]]:
    """The built-in options that would change nothing, or only harm, on this table."""
    classes = len(data.target.classes) if data.target else 0
    codes = find_codes(TrainingData(data.schema, data.rows, data.y, classes, time=data.time_column))
    numbers = len(data.schema.indices("numeric"))
    categories = len(data.schema.indices("categorical")) + (len(codes.indices) if codes else 0)
    engineered = {"pairs", "all"} if numbers < 2 else set()
    engineered |= {"crosses", "all"} if categories < 2 else set()
    is_transformed = data.task is TaskType.REGRESSION and is_skewed(data.y)
    return {
        "screening": set() if len(data.schema.columns) > PREPROCESSING.wide_columns else {"useful"},
        "numbers": set() if codes else {"codes"},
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

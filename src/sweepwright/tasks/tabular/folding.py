"""Plans the validation of a classification or regression table."""

import math
from typing import Any

import numpy as np

from sweepwright.config.pipeline import Pipeline
from sweepwright.config.tuned.training import FOLDING
from sweepwright.core.errors import InputError
from sweepwright.data.dataset import Dataset
from sweepwright.tasks.tabular.splits import Split, forward_splits, shuffled_splits


def plan_folds(data: Dataset, pipeline: Pipeline, workers: int) -> dict[str, Any]:
    """How many folds to validate on, and how large a sample to start with.

    A timed sweep with no stated hyperparameters goes by its load: the table's work for each second
    of the cores' time. The higher the load, the fewer the folds. A table that is too large for its
    budget starts on a sample and, unless the folds are stated, is validated on one held-out part.

    Returns
    -------
    parts, used : the rows are split in `parts`, of which `used` are validated on.
    first_rows : the size of the sample to start on, or None for all rows.
    """
    rows = len(data.rows)
    classes = len(data.target.classes) if data.target else 0
    stated, seconds = pipeline.validation.folds, pipeline.search.pacing_seconds
    usual = FOLDING.usual if data.times is None else FOLDING.forward
    folds = stated or usual
    first_rows = None
    is_large = rows > FOLDING.rows_for_one_fold
    if seconds is not None and not any(pipeline.algorithms.values()):
        load = _load(data, classes, seconds, workers)
        folds_by_load = next((count for most, count in FOLDING.by_load if load < most), None)
        is_overloaded = folds_by_load is None and rows > FOLDING.least_sample
        is_large = is_overloaded or (is_large and load > 60_000)
        if is_large:
            first_rows = max(FOLDING.least_sample, int(rows * FOLDING.sample_load / load))
        elif data.times is None:
            folds = stated or folds_by_load or 3
    if is_large and not stated:
        return {"parts": _parts_for_one_fold(rows, classes), "used": 1, "first_rows": first_rows}
    return {"parts": folds, "used": folds, "first_rows": first_rows}


def for_a_refit(plan: dict[str, Any], data: Dataset, stated: int | None) -> dict[str, Any]:
    """The same folds, of which only half are used where that leaves rows enough to judge by.

    A search needs them all to tell its trials apart. The model hardly gains by the second half.
    """
    if stated:
        return plan | {"parts": stated, "used": stated}
    if plan["used"] == 1 or data.times is not None:
        return plan
    share = np.clip(FOLDING.refit_rows / len(data.rows), 0.5, 1)
    return plan | {"used": max(2, math.ceil(share * plan["parts"]))}


def _load(data: Dataset, classes: int, seconds: float, workers: int) -> float:
    """The table's work, in weighted cells, for each second of the cores' time."""
    width = data.rows.values.shape[1] + 20 * len(data.rows.texts) + 10
    terms = sum(texts.counts.nnz for texts in data.rows.texts)
    outputs = classes if classes > 2 else 1
    work = (len(data.rows) * width + terms / FOLDING.terms_a_cell) * outputs**0.7
    return work / (seconds * min(workers, 8))


def _parts_for_one_fold(rows: int, classes: int) -> int:
    """Enough parts that the held-out one is at most a fifth, and its predictions stay small."""
    rows_by_cells = max(2000, FOLDING.most_held_cells // max(classes, 1))
    held_rows = min(FOLDING.most_held_rows, rows_by_cells)
    return max(5, math.ceil(rows / held_rows))


def make_splits(data: Dataset, plan: dict[str, Any], seed: int) -> list[Split]:
    """The folds of a plan from `plan_folds`: forward in time if rows have times, else shuffled."""
    if data.times is not None:
        # Forward folds divide only the later half, so half as many give a part of the planned size.
        blocks = plan["parts"] if plan["used"] > 1 else plan["parts"] // 2
        return forward_splits(data.times, blocks)[: plan["used"]]
    # A row or two alone in a fold would give early stopping nothing to go by.
    parts = min(plan["parts"], max(2, len(data.y) // 2))
    return shuffled_splits(data.y, data.task.has_classes, data.groups, parts, seed)[: plan["used"]]


def set_aside(data: Dataset, share: float, seed: int) -> tuple[Dataset, Dataset]:
    """The rows to train on and the holdout, which respects groups and time as the folds do."""
    if data.times is not None:
        held = data.times >= np.quantile(data.times, 1 - share, method="higher")
    else:
        parts = shuffled_splits(data.y, data.task.has_classes, data.groups, 100, seed + 1)
        chosen = np.linspace(0, len(parts), max(1, round(share * len(parts))), endpoint=False)
        held = np.zeros(len(data.y), dtype=bool)
        held[np.concatenate([parts[int(index)].valid for index in chosen])] = True
    if (~held).sum() < 4:
        raise InputError(
            f"validation.holdout={share:g} leaves only {(~held).sum()} rows to train on. Lower it."
        )
    return data.take(np.flatnonzero(~held)), data.take(np.flatnonzero(held))


def describe_splits(data: Dataset, splits: list[Split], pipeline: Pipeline) -> str:
    """The validation in words, such as "5 folds, by 'customer'"."""
    how = f"{len(splits)} folds" if len(splits) > 1 else f"{len(splits[0].valid):,} held-out rows"
    held = sum(len(split.valid) for split in splits)
    if data.times is None and len(splits) > 1 and held < len(data.rows):
        how += f" that hold {held:,} of the rows"
    if data.times is not None:
        return f"{how}, forward in {pipeline.validation.time!r}"
    if pipeline.validation.group:
        return f"{how}, by {pipeline.validation.group!r}"
    if data.has_time_blocks:
        return f"{how}, by stretches of time"
    return how if data.groups is None else f"{how}, with copies of a row kept together"

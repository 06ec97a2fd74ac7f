"""Turns a raw table into typed, cleaned rows with their target."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from sweepwright.config.pipeline import Pipeline
from sweepwright.core.arrays import Array, take
from sweepwright.core.errors import CellError, InputError, listed
from sweepwright.core.results import Finding, pipeline_line
from sweepwright.core.task import Task
from sweepwright.data.cells import as_text, distinct
from sweepwright.data.columns import CategoryColumn
from sweepwright.data.schema import Rows, Schema
from sweepwright.data.survey import Survey
from sweepwright.data.target import Target, infer_task, labels_of, learn_classes, missing_classes
from sweepwright.data.text import learn_text
from sweepwright.data.typed import Typed

LEAST_ROWS = 4
VOCABULARY_ROWS = 50_000


@dataclass(frozen=True)
class Dataset:
    """`changes` says what each cleaning rule did, and `kept` which of the table's rows are here."""

    task: Task
    schema: Schema
    rows: Rows
    target: Target | None
    y: Array
    kept: Array
    weight: Array | None = None
    groups: Array | None = None
    times: Array | None = None
    findings: list[Finding] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)

    def take(self, rows: Array) -> "Dataset":
        extras: dict[str, Any] = {
            n: take(getattr(self, n), rows) for n in ("weight", "groups", "times")
        }
        return replace(
            self, rows=self.rows.take(rows), y=self.y[rows], kept=self.kept[rows], **extras
        )


def read_target(
    survey: Survey, pipeline: Pipeline, labels: Array | None
) -> tuple[Task, Target, Array]:
    """`labels` are a Python caller's own classes, which are kept exactly as they are."""
    typed, kept, task = survey.roles["target"], survey.kept, pipeline.task
    if labels is None:
        task = task or infer_task(typed, pipeline.search.metric, kept)
    if labels is not None or (task and task.has_classes):
        if labels is None and typed.values is None:
            infer_task(typed, None, kept)
        classes = labels_of(typed, kept) if labels is None else labels[kept]
        target, y = learn_classes(typed.name, classes, task, pipeline.data.positive)
        if typed.categories is not None and isinstance(target.column, CategoryColumn):
            target.column.adopt(typed.categories)
        return Task.BINARY if len(target.classes) == 2 else Task.MULTICLASS, target, y
    if typed.kind != "numeric" or typed.values is None or task is None:
        raise InputError(
            f"The task is {task}, but the target {typed.name!r} does not hold numbers. "
            "Choose another --target or --task."
        )
    y = typed.values[kept]
    if y.min() == y.max():
        raise InputError(
            f"The target {typed.name!r} has only one value, {y[0]:g}: one class, or a constant. "
            "Add rows with other values, or choose another --target."
        )
    return task, Target(typed.number_column(kept), np.empty(0)), y


def clean(survey: Survey, pipeline: Pipeline) -> None:
    """Applies the rules that drop training rows and columns."""
    if "target" in survey.roles:
        _keep_labelled(survey, survey.roles["target"])
    for name, (low, high) in pipeline.cleaning.ranges.items():
        typed = survey.column(name, "cleaning.ranges")
        if typed.values is None or typed.categories is not None:
            raise InputError(f"cleaning.ranges names {typed.name!r}, which does not hold numbers.")
        below = typed.values < (-np.inf if low is None else low)
        above = typed.values > (np.inf if high is None else high)
        survey.keep_rows(~(below | above), f"have {typed.name!r} outside its range")
    limit = pipeline.cleaning.max_missing
    if sparse := [typed for typed in survey.features if typed.gaps.mean() > limit]:
        survey.features = [typed for typed in survey.features if typed.gaps.mean() <= limit]
        names = listed(typed.name for typed in sparse)
        survey.changes.append(
            f"Dropped {len(sparse)} columns that are over {limit:.0%} empty: {names}."
        )
    if pipeline.cleaning.missing_rows == "drop" and survey.features:
        survey.keep_rows(~np.any([typed.gaps for typed in survey.features], axis=0), "have gaps")
    elif gaps := sum(int((typed.gaps & survey.kept).sum()) for typed in survey.features):
        survey.changes.append(
            f"{gaps:,} empty cells are filled in, or routed by the trees, inside each fold."
        )
    if "time" in survey.roles:
        survey.keep_rows(~survey.roles["time"].gaps, f"have no {survey.roles['time'].name!r}")
    if "weight" in survey.roles:
        survey.keep_rows(_weights(survey.roles["weight"]) > 0, "have a weight of zero")
    if survey.kept.sum() < LEAST_ROWS:
        raise InputError(
            f"Only {survey.kept.sum()} sample rows are left to learn from, "
            f"and {LEAST_ROWS} are the "
            f"least. Add rows. {' '.join(survey.changes)}".strip()
        )


def assemble(survey: Survey, task: Task, target: Target | None, y: Array) -> Dataset:
    if not survey.features:
        raise InputError(
            "No column is left to learn from: the others are ids, constant, empty or left out. "
            "Add columns, or set a column's kind in data.types."
        )
    kept = np.flatnonzero(survey.kept)
    tabular = [typed for typed in survey.features if typed.values is not None]
    values = np.empty((len(kept), len(tabular)), order="F")
    for place, typed in enumerate(tabular):
        values[:, place] = take(typed.values, kept)
    cells = {t.name: t.cells.iloc[kept] for t in survey.features if t.cells is not None}
    step = max(1, len(kept) // VOCABULARY_ROWS)
    texts = [
        learn_text(name, [as_text(c) for c in column.iloc[::step]])
        for name, column in cells.items()
    ]
    columns = [typed.categories or typed.number_column(survey.kept) for typed in tabular]
    used = {typed.name for typed in [*survey.features, *survey.roles.values()]}
    paths = {name: path for name, path in survey.paths.items() if name in used}
    schema = Schema(columns, texts, survey.header, survey.habits, paths)
    rows = Rows(
        np.ascontiguousarray(values), tuple(text.encode(cells[text.name]) for text in texts)
    )
    weight = _weights(survey.roles["weight"])[kept] if "weight" in survey.roles else None
    return Dataset(
        task,
        schema,
        rows,
        target,
        y,
        kept,
        None if weight is None else weight / weight.mean(),
        group_numbers(survey.roles["group"])[kept] if "group" in survey.roles else None,
        take(survey.roles["time"].values, kept) if "time" in survey.roles else None,
        survey.findings,
        survey.changes,
    )


def group_numbers(typed: Typed) -> Array:
    """A number for each row's group. A row with no group is a group of its own."""
    codes = distinct(typed.cells)[0] if typed.values is None else pd.factorize(typed.values)[0]
    alone = -1 - np.arange(len(codes))
    return np.unique(np.where(typed.gaps, alone, codes), return_inverse=True)[1]


def _keep_labelled(survey: Survey, target: Typed) -> None:
    words = missing_classes(target)
    is_labelled = ~target.gaps
    if words and target.values is not None:
        is_labelled &= ~np.isin(target.values, list(words))
    if count := survey.keep_rows(is_labelled, "have no target"):
        rows = listed((np.flatnonzero(~is_labelled)[:6] + 1).tolist(), 6)
        message = f"Left out {count:,} rows that have no target (first in rows {rows})."
        fix = None
        if words:
            message += f" They include those that say {listed(words.values())}."
            fix = pipeline_line("cleaning", "merge", {target.name: {"unknown": [*words.values()]}})
        survey.findings.append(Finding("missing_target", None, message, fix, True))


def _weights(typed: Typed) -> Array:
    assert typed.values is not None
    if len(bad := np.flatnonzero(~(typed.values >= 0))):
        raise CellError(typed.name, int(bad[0]), "a weight must be a number of zero or more.")
    return typed.values

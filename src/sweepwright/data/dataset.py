"""Turns a table profile into cleaned, encoded rows with their target."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from sweepwright.config.pipeline import Pipeline
from sweepwright.config.tuned.training import TEXT
from sweepwright.core.arrays import Array, take, thinned
from sweepwright.core.clock import Timer
from sweepwright.core.errors import CellError, InputError, listed
from sweepwright.core.findings import Finding, pipeline_line
from sweepwright.core.task_type import TaskType
from sweepwright.data.cells import distinct
from sweepwright.data.column_profile import ColumnProfile
from sweepwright.data.columns import CategoryColumn
from sweepwright.data.labels import infer_task, labels_of, learn_classes, missing_classes
from sweepwright.data.profiling import TableProfile
from sweepwright.data.schema import Rows, Schema
from sweepwright.data.sentences import SentenceEmbedder
from sweepwright.data.target import Target
from sweepwright.data.vocabulary import learn_text

LEAST_ROWS = 4
TIMED_TEXTS = 100


@dataclass(frozen=True)
class Dataset:
    """The cleaned, encoded training rows, with their target and schema.

    `changes` says what each cleaning rule did, and `kept` which of the table's rows are here.
    `times` are those of `validation.time`. `time_column` is the index in the schema of that column,
    or of a date that the rows were found to be in the order of. If it `has_time_blocks`, the
    `groups` are stretches of that date.
    """

    task: TaskType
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
    time_column: int | None = None
    has_time_blocks: bool = False

    def take(self, rows: Array) -> Dataset:
        """The dataset with only these rows."""
        extras: dict[str, Any] = {
            n: take(getattr(self, n), rows) for n in ("weight", "groups", "times")
        }
        return replace(
            self, rows=self.rows.take(rows), y=self.y[rows], kept=self.kept[rows], **extras
        )


def require_target(profile: TableProfile) -> None:
    """Raises `InputError` unless the table has a target column."""
    if "target" not in profile.roles:
        raise InputError(
            f"No target is given. Pass --target with one of {listed(profile.columns, 16)}."
        )


def read_target(
    profile: TableProfile, pipeline: Pipeline, labels: Array | None
) -> tuple[TaskType, Target, Array]:
    """The task, the target column, and the kept rows' values or class indices.

    `labels` are a Python caller's own classes, which are kept exactly as they are.
    """
    column, kept, task = profile.roles["target"], profile.kept, pipeline.task
    if labels is None:
        task = task or infer_task(column, pipeline.search.metric, kept)
    if labels is not None or (task and task.has_classes):
        if labels is None and column.values is None:
            infer_task(column, None, kept)
        classes = labels_of(column, kept) if labels is None else labels[kept]
        target, y = learn_classes(column.name, classes, task, pipeline.data.positive)
        if column.categories is not None and isinstance(target.column, CategoryColumn):
            target.column.adopt(column.categories)
        return TaskType.BINARY if len(target.classes) == 2 else TaskType.MULTICLASS, target, y
    if column.kind != "numeric" or column.values is None or task is None:
        raise InputError(
            f"The task is {task}, but the target {column.name!r} does not hold numbers. "
            "Choose another --target or --task."
        )
    y = column.values[kept]
    if y.min() == y.max():
        raise InputError(
            f"The target {column.name!r} has only one value, {y[0]:g}: one class, or a constant. "
            "Add rows with other values, or choose another --target."
        )
    return task, Target(column.number_column(kept), np.empty(0)), y


def clean(profile: TableProfile, pipeline: Pipeline) -> None:
    """Applies the rules that drop training rows and columns."""
    if "target" in profile.roles:
        _keep_labelled(profile, profile.roles["target"])
    for name, (low, high) in pipeline.cleaning.ranges.items():
        column = profile.column(name, "cleaning.ranges")
        if column.values is None or column.categories is not None:
            raise InputError(f"cleaning.ranges names {column.name!r}, which does not hold numbers.")
        below = column.values < (-np.inf if low is None else low)
        above = column.values > (np.inf if high is None else high)
        profile.keep_rows(~(below | above), f"have {column.name!r} outside its range")
    limit = pipeline.cleaning.max_missing
    profile.guessed_labels = [c for c in profile.guessed_labels if c.missing.mean() <= limit]
    if sparse := [column for column in profile.features if column.missing.mean() > limit]:
        profile.features = [column for column in profile.features if column.missing.mean() <= limit]
        names = listed(column.name for column in sparse)
        profile.changes.append(
            f"Dropped {len(sparse)} columns that are over {limit:.0%} empty: {names}."
        )
    if pipeline.cleaning.missing_rows == "drop" and profile.features:
        profile.keep_rows(
            ~np.any([column.missing for column in profile.features], axis=0), "have missing values"
        )
    elif missing := sum(int((column.missing & profile.kept).sum()) for column in profile.features):
        profile.changes.append(
            f"{missing:,} cells are empty. Their rows are used, and new rows may have some too."
        )
    if "time" in profile.roles:
        profile.keep_rows(~profile.roles["time"].missing, f"have no {profile.roles['time'].name!r}")
    if "weight" in profile.roles:
        profile.keep_rows(_weights(profile.roles["weight"]) > 0, "have a weight of zero")
    if profile.kept.sum() < LEAST_ROWS:
        raise InputError(
            f"Only {profile.kept.sum()} sample rows are left to learn from, "
            f"and {LEAST_ROWS} are the "
            f"least. Add rows. {' '.join(profile.changes)}".strip()
        )


def assemble(
    profile: TableProfile,
    task: TaskType,
    target: Target | None,
    y: Array,
    pipeline: Pipeline,
) -> Dataset:
    """Encodes the profile's kept rows and features as a `Dataset`.

    If an algorithm takes the frame, its rows hold the text columns' cells beside their counts.
    """
    if not profile.features:
        raise InputError(
            "No column is left to learn from: the others are ids, constant, empty or left out. "
            "Add columns, or set a column's kind in data.types."
        )
    kept = np.flatnonzero(profile.kept)
    tabular = [feature for feature in profile.features if feature.values is not None]
    values = np.empty((len(kept), len(tabular)), order="F")
    for index, feature in enumerate(tabular):
        values[:, index] = take(feature.values, kept)
    cells = {feature: feature.texts(kept) for feature in profile.features if feature.reads_terms}
    texts = [learn_text(f.name, column.tolist(), f.reads_digits) for f, column in cells.items()]
    if texts and "embedding" in pipeline.steps.get("text", ()):
        embedder = _embedder_in_time(list(cells.values()), pipeline.search.seconds)
        texts = [replace(text, embedder=embedder) for text in texts]
    columns = [feature.categories or feature.number_column(profile.kept) for feature in tabular]
    used = {column.name for column in [*profile.features, *profile.roles.values()]}
    paths = {name: path for name, path in profile.paths.items() if name in used}
    schema = Schema(columns, texts, profile.header, profile.stored_options, paths)
    raw = tuple(cells.values())
    counts = tuple(text.encode(column) for text, column in zip(texts, raw, strict=True))
    rows = Rows(np.ascontiguousarray(values), counts, raw if pipeline.needs_frame else ())
    weight = _weights(profile.roles["weight"])[kept] if "weight" in profile.roles else None
    return Dataset(
        task,
        schema,
        rows,
        target,
        y,
        kept,
        None if weight is None else weight / weight.mean(),
        group_numbers(profile.roles["group"])[kept] if "group" in profile.roles else None,
        take(profile.roles["time"].values, kept) if "time" in profile.roles else None,
        profile.findings,
        profile.changes,
    )


def _embedder_in_time(columns: list[Array], seconds: float | None) -> SentenceEmbedder:
    """Raises `InputError` at once if the texts would take most of the sweep's `seconds`."""
    embedder = SentenceEmbedder.pretrained()
    texts = [text for column in columns for text in pd.unique(column)]
    sample, stopwatch = thinned(texts, TIMED_TEXTS), Timer()
    embedder.embed(sample)
    needed = stopwatch.elapsed * len(texts) / len(sample)
    if seconds and needed > TEXT.embedding_share * seconds:
        raise InputError(
            f"Embedding {len(texts):,} texts takes about {needed:.0f} s here, and the budget is "
            f"{seconds:g} s. Give --time {2 * needed + 10:.0f}s, or leave steps.text unset."
        )
    return embedder


def group_numbers(column: ColumnProfile) -> Array:
    """A number for each row's group. A row with no group is a group of its own."""
    codes = distinct(column.cells)[0] if column.values is None else pd.factorize(column.values)[0]
    alone = -1 - np.arange(len(codes))
    return np.unique(np.where(column.missing, alone, codes), return_inverse=True)[1]


def _keep_labelled(profile: TableProfile, target: ColumnProfile) -> None:
    words = missing_classes(target)
    is_labelled = ~target.missing
    if words and target.values is not None:
        is_labelled &= ~np.isin(target.values, list(words))
    if count := profile.keep_rows(is_labelled, "have no target"):
        rows = listed((np.flatnonzero(~is_labelled)[:6] + 1).tolist(), 6)
        message = f"Left out {count:,} rows that have no target (first in rows {rows})."
        fix = None
        if words:
            message += f" They include those that say {listed(words.values())}."
            fix = pipeline_line("cleaning", "merge", {target.name: {"unknown": [*words.values()]}})
        profile.findings.append(Finding("missing_target", None, message, fix, True))


def _weights(column: ColumnProfile) -> Array:
    assert column.values is not None
    bad = np.flatnonzero(~(column.values >= 0))
    if len(bad):
        raise CellError(column.name, int(bad[0]), "a weight must be a number of zero or more.")
    return column.values

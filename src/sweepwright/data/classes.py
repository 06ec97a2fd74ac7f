"""Profiles the target, whose values no guess may change."""

from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array, sample_rows
from sweepwright.core.errors import listed
from sweepwright.core.findings import Finding, pipeline_line
from sweepwright.core.task_type import TaskType
from sweepwright.data import kinds, units
from sweepwright.data.categories import TRUTHS
from sweepwright.data.cells import folded, spellings_of, text_series
from sweepwright.data.column_profile import ColumnProfile, ColumnProfiler, holds_many_words
from sweepwright.data.labels import MAX_CLASSES, MOST_NUMERIC_CLASSES, tasks_of
from sweepwright.data.parsing import Parsed

# A feature tells two sets of rows apart if chance would part them so at most this often.
CHANCE = 1e-5
MOST_FEATURES, MOST_ROWS, MOST_GROUPS = 50, 20_000, 20


def type_target(
    profiler: ColumnProfiler, name: str, cells: pd.Series, kind: str, features: list[ColumnProfile]
) -> ColumnProfile:
    """Profiles the target column. Classes keep their spelling, and amounts their values.

    The `features` are evidence of whether spellings that differ only in case are one class.
    """
    pipeline, is_stated = profiler.pipeline, name in profiler.stated
    tasks = {pipeline.task} if pipeline.task else tasks_of(pipeline.search.metric)
    if kind in ("numeric", "datetime"):
        parsed = profiler.parse(name, cells, kind)
        if is_stated or not _are_labels(cells, parsed, tasks):
            return profiler.numbers(cells, parsed)
        kind = "categorical"
    column, synonyms = profiler.feature(name, cells, kind), profiler.synonyms.get(name, {})
    doubtful = [
        level
        for level, spellings in column.merged.items()
        if len(spellings) > 1 and level not in synonyms.values() and not _is_truth(level)
    ]
    texts = text_series(cells).str.strip().to_numpy() if doubtful else np.empty(0)
    apart = [level for level in doubtful if not _is_one_class(level, column, texts, features)]
    if not apart:
        return column
    assert column.categories is not None
    shown = column.categories.spellings_by_code
    exact = {text: shown[column.categories.lookup[text]] for text in spellings_of(cells)[2]}
    exact = {
        text: text.strip() if level in apart else level for text, level in exact.items() if level
    }
    kept = profiler.categories(name, cells, exact)
    message = (
        f"The classes {listed(column.merged[apart[0]])} of {name!r} "
        "differ only in case or spacing. "
        "Nothing shows that they are one class, so they are kept apart."
    )
    merge = {name: {level: [s for s in column.merged[level] if s != level] for level in apart}}
    kept.findings.append(
        Finding("spellings", name, message, pipeline_line("cleaning", "merge", merge))
    )
    return kept


def _are_labels(cells: pd.Series, parsed: Parsed, tasks: Collection[TaskType]) -> bool:
    """Whether cells that read as numbers or dates are classes such as 01, 2 stars or 2026Q1."""
    if holds_many_words(parsed):
        return True
    if not any(task.has_classes for task in tasks):
        return False
    wants_classes = all(task.has_classes for task in tasks)
    if parsed.style.kind == "numeric" and kinds.are_codes(cells, parsed):
        return wants_classes or cells.nunique() <= min(MAX_CLASSES, len(cells) / 2)
    has_words = parsed.style.kind == "datetime" or parsed.style.unit not in units.PLAIN
    if wants_classes:
        return has_words or bool(parsed.words)
    return has_words and cells.nunique() <= min(MOST_NUMERIC_CLASSES, len(cells) / 2)


def _is_truth(level: str) -> bool:
    return len(level) > 1 and any(folded(level) in words for words in TRUTHS)


def _is_one_class(
    level: str, target: ColumnProfile, texts: Array, features: list[ColumnProfile]
) -> bool:
    """No feature may tell its spellings apart. If it is as short as AA, one must single it out."""
    spellings: Counter[str] = target.merged[level]
    is_level = pd.Series(texts).isin(list(spellings)).to_numpy()
    if _are_told_apart(texts, np.flatnonzero(is_level), features):
        return False
    return len(level) > 2 or _are_told_apart(is_level, np.flatnonzero(~target.missing), features)


def _are_told_apart(labels: Array, rows: Array, features: list[ColumnProfile]) -> bool:
    from scipy.stats import chi2_contingency

    rows = rows[sample_rows(len(rows), MOST_ROWS)]
    for column in [column for column in features if column.values is not None][:MOST_FEATURES]:
        assert column.values is not None
        values = column.values[rows]
        if column.categories is None:
            ranks = pd.Series(values).rank(pct=True).fillna(-1).to_numpy()
            groups = np.ceil(4 * ranks)
        else:
            groups = np.minimum(values, MOST_GROUPS)
        counts = pd.crosstab(labels[rows], groups)
        if chi2_contingency(counts, lambda_="log-likelihood").pvalue < CHANCE:
            return True
    return False

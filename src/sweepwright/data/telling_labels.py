"""Finds the ids and categories whose spelling, or whose order, says something about the target."""

import re

import numpy as np
import pandas as pd

from sweepwright.config.tuned.training import PREPROCESSING, TEXT
from sweepwright.core.arrays import Array, class_indicators, is_sorted, sample_rows
from sweepwright.core.findings import Finding
from sweepwright.data.column_profile import ColumnProfile
from sweepwright.data.kinds import has_id_name
from sweepwright.data.profiling import TableProfile
from sweepwright.data.vocabulary import learn_text

SAMPLE_ROWS = 50_000
MOST_LABELS, MOST_CHARACTERS = 5000, 200_000
MOST_COLUMNS = 50
SHUFFLES = 40
NEIGHBOURS = 21
# An id that tells this much of the target was given out by it.
LEAK = 0.9


def read_telling_labels(profile: TableProfile, y: Array, has_classes: bool) -> None:
    """Has such an id read as text or as a number, and such a category as text too.

    `y` holds the kept rows' targets.
    """
    chosen = sample_rows(len(y), SAMPLE_ROWS)
    rows, signals = np.flatnonzero(profile.kept)[chosen], _signals(y[chosen], has_classes)
    candidates = [column for column in profile.guessed_labels if _has_rare_labels(column)]
    is_dated = any(
        column.kind == "datetime" and _is_in_order(column) for column in profile.features
    )
    for column in candidates[:MOST_COLUMNS]:
        if is_dated and column.kind == "id" and _is_in_order(column):
            continue  # it only stands in for the date
        is_present = ~column.missing[rows]
        was = column.kind
        read = _read_as_text if column.categories or column.values is None else _read_as_number
        if how := read(column, rows[is_present], signals[is_present]):
            message = f"Values of {column.name!r} that {how}."
            finding = Finding("telling", column.name, message, column.as_kind(was), True)
            profile.forget("id", column.name)
            profile.findings.append(finding)
            profile.features += [column] if was == "id" else []


def _read_as_text(column: ColumnProfile, rows: Array, signals: Array) -> str | None:
    labels = pd.Series(column.texts(rows), dtype=object)
    is_numbered = _is_numbered(column.name, labels)
    if not _is_telling(labels, signals, is_numbered):
        return None
    is_named_id = column.kind == "id" and has_id_name(column.name)
    if is_named_id and _likeness_of_neighbours(labels.to_numpy(), signals) >= LEAK:
        return None
    column.reads_terms, column.reads_digits = True, not is_numbered
    if column.kind != "id":
        return "are spelled alike have like targets, so it is also read as text"
    column.kind = "text"
    return "are spelled alike have like targets, so it is read as text and not left out"


def _read_as_number(column: ColumnProfile, rows: Array, signals: Array) -> str | None:
    """Numbers that are handed out in ranges, such as a maker's products, tell by their neighbours.

    A counter only tells the order of the rows, and new rows lie beyond its end.
    """
    assert column.values is not None
    if len(rows) < TEXT.least_levels or _is_dense(column.values[~column.missing]):
        return None
    likeness = _likeness_of_neighbours(column.values[rows], signals)
    if not TEXT.least_evidence / np.sqrt(len(rows)) < likeness < LEAK:
        return None
    column.kind = "numeric"
    return "are near each other have like targets, so it is read as a number and not left out"


def _likeness_of_neighbours(values: Array, signals: Array) -> float:
    """The correlation of the targets of each value and the next in order."""
    # One row for each value, since rows that share it say nothing of the others.
    ordered = signals[np.unique(values, return_index=True)[1]]
    ordered = ordered - ordered.mean(axis=0)
    return float((ordered[1:] * ordered[:-1]).sum() / ((ordered**2).sum() + 1e-300))


def _is_in_order(column: ColumnProfile) -> bool:
    return column.values is not None and is_sorted(column.values)


def _is_dense(numbers: Array) -> bool:
    return bool(np.ptp(numbers) < 3 * len(pd.unique(numbers)))


def _signals(y: Array, has_classes: bool) -> Array:
    if not has_classes:  # ranks, since one huge value would pass for evidence
        return pd.Series(y).rank(pct=True).to_numpy()[:, None]
    return class_indicators(y, PREPROCESSING.most_signals).astype(float)


def _has_rare_labels(column: ColumnProfile) -> bool:
    if column.kind == "id" or column.values is None:
        return True
    counts = np.bincount(column.values[~column.missing])
    is_rare = counts[counts < TEXT.rare_rows].sum() >= TEXT.rare_share * counts.sum()
    return len(counts) > TEXT.least_levels and bool(is_rare)


def _is_numbered(name: str, labels: pd.Series) -> bool:
    """Whether their digits count, as in C-00123, and so could give the rows' order away."""
    different = labels.drop_duplicates()
    numbers = different.str.extract(r"([0-9]{1,15})[^0-9]*$")[0].dropna().to_numpy(dtype=float)
    if len(numbers) < 0.9 * len(different):
        return False
    is_dense = len(np.unique(numbers)) > 0.5 * len(numbers) and _is_dense(numbers)
    return has_id_name(name) or is_dense or is_sorted(numbers)


def _is_telling(labels: pd.Series, signals: Array, is_numbered: bool) -> bool:
    """A permutation test: do different labels that share a term have like targets?"""
    codes, different = pd.factorize(labels)
    forms = [re.sub(r"\d", "", label) if is_numbered else label for label in different]
    if len(different) < TEXT.least_levels / 2 or len(set(forms)) < 2:
        return False
    means = pd.DataFrame(signals).groupby(codes).mean()
    if len(set(forms)) < len(forms) / 5:
        unexplained = (means - means.groupby(forms).transform("mean")).var().sum()
        if is_numbered and unexplained < (1 - LEAK) * means.var().sum():
            return False  # such as spam_0123, which is a leak
    elif is_sorted(pd.factorize(different, sort=True)[0]):
        # Ids that grow with time begin alike, so only what their place does not tell counts.
        means -= means.rolling(NEIGHBOURS, min_periods=1, center=True).mean()

    affordable = MOST_CHARACTERS * len(forms) // sum(map(len, forms))
    chosen = sample_rows(len(forms), min(MOST_LABELS, affordable + TEXT.least_levels))
    texts, targets = [forms[index] for index in chosen], means.to_numpy()[chosen]
    holds = learn_text("", texts).encode(texts).by_row().T.sign()
    weights = 1 / np.sqrt(holds.sum(axis=1) + 1)
    targets = (targets - targets.mean(axis=0)).astype(np.float32)

    def likeness(values: Array) -> float:
        return float(weights @ np.square(holds @ values).sum(axis=1))

    generator = np.random.default_rng(0)
    by_chance = [likeness(generator.permutation(targets)) for _ in range(SHUFFLES)]
    return bool(likeness(targets) > np.mean(by_chance) + TEXT.least_evidence * np.std(by_chance))

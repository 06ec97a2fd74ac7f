"""Looks for what would make a score too good: leaks, repeated entities, time order, copies."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sweepwright.config.pipeline import Pipeline
from sweepwright.core.arrays import Array, is_sorted, sample_rows
from sweepwright.core.errors import listed
from sweepwright.core.findings import Finding, pipeline_line
from sweepwright.data.cells import distinct
from sweepwright.data.column_profile import ColumnProfile
from sweepwright.data.kinds import has_id_name
from sweepwright.data.profiling import TableProfile
from sweepwright.data.target import Target

SAMPLE_ROWS = 20_000
SAMPLE_CELLS = 2_000_000
LEAST_ROWS = 30
RARE_CLASS = 10
LEAST_GROUPS = 15


class Audit:
    """Checks a profiled table for what would flatter a score.

    `y` holds the kept rows' targets, or None where there is no target.

    Attributes
    ----------
    copies : a number for each set of copied rows, or None if there are none.
    order : the date that the rows are in the order of, if the model is to be made for later rows.
    """

    def __init__(
        self, profile: TableProfile, pipeline: Pipeline, target: Target | None, y: Array | None
    ) -> None:
        self._profile, self._pipeline, self._target, self._y = profile, pipeline, target, y
        self._kept = np.flatnonzero(profile.kept)
        most = max(1000, min(SAMPLE_ROWS, SAMPLE_CELLS // max(1, len(profile.columns))))
        # Shuffled, so that rows of equal value do not fall back into the file's order.
        chosen = np.random.default_rng(0).permutation(sample_rows(len(self._kept), most))
        self._rows = self._kept[chosen]
        self._has_classes = target is not None and len(target.classes) > 0
        self._truth: Array | None = None
        if y is not None:
            self._truth = y[chosen] if self._has_classes else _ranks(y[chosen])
        self.copies = self._find_copies()
        self.order = self._find_order()

    def findings(self) -> list[Finding]:
        """Every problem found. With too few rows, only rare classes and copies are sought."""
        found = [*self._rare_classes(), *self._duplicates()]
        if len(self._rows) >= LEAST_ROWS:
            return [*self._leaks(), *self._group(), *self._time_order(), *found]
        message = (
            f"With only {len(self._rows)} rows, any score is rough, and leaks cannot be told "
            "from chance. Add rows if you can."
        )
        return [*found, Finding("few_rows", None, message)]

    def _leaks(self) -> Iterator[Finding]:
        if self._truth is None:
            return
        ids = [column for column in self._profile.columns.values() if column.kind == "id"]
        for column in [*self._profile.features, *ids]:
            if how := self._how_it_leaks(column, self._truth):
                advice = (
                    "It is left out as an id."
                    if column.kind == "id"
                    else "If it is not known when you predict, the score is too good."
                )
                message = f"{column.name!r} gives the target away {how}. {advice}"
                fix = pipeline_line("data", "ignore", [column.name])
                yield Finding("leak", column.name, message, fix, column.kind == "id")

    def _how_it_leaks(self, column: ColumnProfile, truth: Array) -> str | None:
        missing = column.missing[self._rows]
        if self._has_classes and 5 <= missing.sum() <= len(missing) - 5:
            # Each class is (nearly) always blank or never blank.
            shares = np.bincount(truth, missing)[truth] / np.bincount(truth)[truth]
            if np.mean((missing - shares) ** 2) < 0.05 * missing.var():
                return "by where it is missing"
        if column.values is None:
            return None
        values = column.values[self._rows][~missing]
        if len(values) < LEAST_ROWS:
            return None
        order = np.argsort(values, kind="stable")
        first, second = truth[~missing][order[:-1]], truth[~missing][order[1:]]
        # One step between each pair of neighbouring values is unavoidable, even for a copy.
        same = values[order[:-1]] == values[order[1:]]
        if column.categories is not None or same.mean() > 0.8:
            if same.mean() < 0.5:
                return None
            first, second = first[same], second[same]
        elif self._has_classes:
            changes = np.flatnonzero(first != second)[: len(np.unique(truth)) - 1]
            first, second = np.delete(first, changes), np.delete(second, changes)
        if _agreement(first, second, self._has_classes) < (0.95 if self._has_classes else 0.99):
            return None
        if is_sorted(column.values[self._kept]):
            return "through the order of the rows"
        return "by its values"

    def _group(self) -> Iterator[Finding]:
        if "group" in self._profile.roles:
            return
        candidates = [c for c in self._profile.features if c.categories or has_id_name(c.name)]
        scored = [(self._likeness_within(column), column) for column in candidates[:50]]
        likeness, column = max(scored, key=lambda pair: pair[0], default=(0, None))
        if column is not None and column.values is not None and likeness >= 0.4:
            count = len(pd.unique(column.values[self._kept]))
            message = (
                f"{column.name!r} looks like an entity that repeats: "
                f"its {count:,} values each have "
                "several rows that resemble one another. The score holds for new rows of known "
                "entities, and may be lower for new entities."
            )
            fix = pipeline_line("validation", "group", column.name)
            yield Finding("group", column.name, message, fix)

    def _likeness_within(self, column: ColumnProfile) -> float:
        """The share of other columns in which a value's rows are alike. An id's name adds to it."""
        if column.values is None:
            return 0
        rows = self._rows[~column.missing[self._rows]]
        order = np.argsort(column.values[rows], kind="stable")
        same = np.diff(column.values[rows[order]]) == 0
        if (~same).sum() + 1 < LEAST_GROUPS or same.sum() < max(LEAST_GROUPS, 0.05 * len(rows)):
            return 0
        first, second = rows[order[:-1]][same][:3000], rows[order[1:]][same][:3000]
        alike = []
        for other in self._profile.features[:30]:
            if other is not column and other.values is not None:
                pairs = np.r_[other.values[first], other.values[second]]
                pairs = pairs if other.categories else _ranks(pairs)
                here, there = np.split(pairs, 2)
                alike.append(_agreement(here, there, other.categories is not None) > 0.6)
        share = float(np.mean(alike)) if alike else 0.0
        return share + 0.5 * has_id_name(column.name)

    def _dates(self) -> list[tuple[ColumnProfile, Array]]:
        """The dates that the rows may follow, unless the user has named the time."""
        features = [] if "time" in self._profile.roles else self._profile.features
        return [(c, c.values) for c in features if c.kind == "datetime" and c.values is not None]

    def _find_order(self) -> ColumnProfile | None:
        pipeline = self._pipeline
        is_wanted = pipeline.data.detect_time_order and not pipeline.algorithms
        if not is_wanted or self._y is None or len(self._rows) < LEAST_ROWS:
            return None
        return next((c for c, times in self._dates() if is_sorted(times[self._kept])), None)

    def _time_order(self) -> Iterator[Finding]:
        if self.order is not None:
            message = (
                f"The rows are in the order of {self.order.name!r}, so the model is made for later "
                "rows: recent ones count more, and each fold holds whole stretches of time."
            )
            undo = pipeline_line("data", "detect_time_order", False)
            yield Finding("later_rows", self.order.name, message, undo, True)
        for column, times in self._dates():
            in_order = is_sorted(times[self._kept])
            if in_order or self._follows(times[self._rows]):
                fact = "The rows are in the order of" if in_order else "The target drifts with"
                message = (
                    f"{fact} {column.name!r}. The folds let the model see the future, so the "
                    "score may be lower on later rows."
                )
                fix = pipeline_line("validation", "time", column.name)
                yield Finding("time_order", column.name, message, fix)
                return

    def _follows(self, times: Array) -> bool:
        if self._truth is None:
            return False
        ordered = self._truth[np.argsort(times, kind="stable")]
        agreement = _agreement(ordered[:-1], ordered[1:], self._has_classes)
        return agreement > 0.3 + 2 / len(times) ** 0.5

    def _find_copies(self) -> Array | None:
        """A number for each set of copied rows, where the likeness is not chance."""
        if not self._profile.features:
            return None
        hashes = np.zeros(len(self._profile.kept), dtype=np.uint64)
        features = self._profile.features
        for done, column in enumerate(features, 1):
            cells = distinct(column.cells)[0] if column.values is None else column.values
            hashes *= np.uint64(1_000_003)
            hashes += pd.util.hash_array(cells)
            if done in (3, len(features)):  # a few columns often tell all rows apart already
                codes, different = pd.factorize(hashes[self._kept])
                repeats = len(codes) - len(different)
                if not repeats or repeats < 0.005 * len(codes):
                    return None
        # Few columns of few values repeat by chance, and would after shuffling each column too.
        generator, shuffled = np.random.default_rng(0), np.zeros(len(self._rows), dtype=np.uint64)
        for column in self._profile.features:
            values = self._rows if column.values is None else column.values[self._rows]
            column_hashes = pd.util.hash_array(generator.permutation(values))
            shuffled = shuffled * np.uint64(1_000_003) + column_hashes
        by_chance = len(shuffled) - len(pd.unique(shuffled))
        in_sample = len(self._rows) - len(pd.unique(hashes[self._rows]))
        if self._y is not None:
            labelled = pd.DataFrame({"row": codes, "y": self._y}).drop_duplicates()
            conflicts = len(labelled) - len(different)
            if conflicts > 0.1 * repeats:
                return None
        is_varied = len(different) > 0.1 * len(codes)
        is_one_varied_column = len(self._profile.features) == 1 and is_varied
        return codes if by_chance < 0.5 * in_sample or is_one_varied_column else None

    def _duplicates(self) -> Iterator[Finding]:
        if self.copies is not None:
            together = self._pipeline.validation.duplicates == "together"
            count = len(self.copies) - int(self.copies.max()) - 1
            effect = (
                "Copies stay in one fold, so that they do not"
                if together
                else "Split across folds, they"
            )
            message = f"{count:,} rows are copies of other rows. {effect} flatter the score."
            fix = pipeline_line("validation", "duplicates", "split" if together else "together")
            yield Finding("duplicates", None, message, fix, together)

    def _rare_classes(self) -> Iterator[Finding]:
        if self._target is None or self._y is None or not self._has_classes:
            return
        labels, counts = self._target.labels, np.bincount(self._y)
        rare = [label for label, count in zip(labels, counts, strict=True) if count < RARE_CLASS]
        if rare:
            message = (
                f"Rare classes, with under {RARE_CLASS} rows each: {listed(rare)}. They get a "
                "probability, but the model and the score say little about them."
            )
            fix = pipeline_line("cleaning", "merge", {self._target.name: {"other": rare[:20]}})
            yield Finding("rare_class", self._target.name, message, fix)


def _ranks(values: Array) -> Array:
    return pd.Series(values).rank(na_option="top").to_numpy()


def _agreement(first: Array, second: Array, are_labels: bool) -> float:
    """1 where each pair agrees, and 0 where pairs agree no more than any two rows do."""
    if are_labels:
        shares = np.unique(np.r_[first, second], return_counts=True)[1] / (2 * len(first))
        seen, expected = np.mean(first != second), 1 - shares @ shares
    else:
        seen, expected = np.mean((first - second) ** 2), 2 * np.var(np.r_[first, second])
    return float(1 - seen / expected) if expected > 0 else 0.0

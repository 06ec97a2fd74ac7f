"""Reads a training column as its kind, and says what that took for granted."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from sweepwright.config.pipeline import Pipeline
from sweepwright.core.arrays import Array
from sweepwright.core.errors import listed
from sweepwright.core.findings import Finding, pipeline_line
from sweepwright.data import kinds, units
from sweepwright.data.categories import TRUTHS, learn_categories
from sweepwright.data.cells import (
    MISSING_WORDS,
    as_text,
    folded,
    spellings_of,
    text_series,
    texts_of,
)
from sweepwright.data.columns import MISSING, CategoryColumn, NumberColumn
from sweepwright.data.dates import EARLIEST, LATEST, show_date, shown_order, split_date
from sweepwright.data.limits import MAX_CELL_CHARACTERS, cell_too_long
from sweepwright.data.parse_options import ANY_OPTIONS, ParseOptions, Style
from sweepwright.data.parsing import LARGEST, Parsed, read_column


@dataclass(eq=False)
class ColumnProfile:
    """A parsed training column, with its kind and what was assumed in reading it.

    `values` holds numbers, seconds or category codes. Text and ids keep their `cells` instead.
    `merged` has each level's spellings, if it has several. A column that `reads_terms` is encoded
    as text, and a category may be that too.
    """

    name: str
    kind: str
    missing: Array
    values: Array | None = None
    categories: CategoryColumn | None = None
    style: Style | None = None
    cells: pd.Series | None = None
    merged: dict[str, Counter[str]] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    reads_terms: bool = False
    reads_digits: bool = True

    def texts(self, rows: Array) -> Array:
        """These rows of a column of labels or text, as strings."""
        if self.categories is not None and self.values is not None:
            return self.categories.spellings_by_code[self.values[rows]]
        assert self.cells is not None
        return texts_of(self.cells.iloc[rows])

    def blank_out(self, marker: float) -> int:
        """Treats `marker` as a missing value from now on. Returns how many cells held it."""
        assert self.values is not None and self.style is not None
        self.style.markers.append(marker)
        marked = self.values == marker
        if marked.any():
            self.values, self.missing = np.where(marked, np.nan, self.values), self.missing | marked
        return int(marked.sum())

    def note(self, kind: str, message: str, undo: str | None) -> None:
        """Records a finding that was acted on, with the pipeline line that undoes it."""
        self.findings.append(Finding(kind, self.name, message, undo, True))

    def as_kind(self, kind: str) -> str:
        """The pipeline line that reads it as another kind."""
        return pipeline_line("data", "types", {self.name: kind})

    def number_column(self, kept: Array) -> NumberColumn:
        """The model's input column for these numbers or dates, with the `kept` rows' range."""
        assert self.values is not None and self.style is not None
        values = self.values[kept]
        low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
        learned = replace(self.style, low=low, high=high, unit=self.style.unit or "")
        return NumberColumn(**vars(learned))


@dataclass(frozen=True)
class ColumnProfiler:
    """Profiles the columns of one table.

    `stated` names the columns whose kind the user set. `synonyms` has the user's merges, by column.
    The `local` columns' dates are read by their own clock.
    """

    parse_options: ParseOptions
    pipeline: Pipeline
    stated: Collection[str] = ()
    synonyms: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    local: Collection[str] = ()

    @property
    def missing_words(self) -> list[str]:
        """The user's `data.na_values`, stripped and in lower case."""
        return [word.strip().lower() for word in self.pipeline.data.na_values]

    def feature(self, name: str, cells: pd.Series, kind: str) -> ColumnProfile:
        """Profiles a column as the given kind.

        Unless the user stated the `kind`, all of the cells may overrule it.
        """
        is_stated, style = name in self.stated, None
        if kind in ("numeric", "datetime"):
            parsed = self.parse(name, cells, kind)
            is_plain = kind == "numeric" and not (is_stated or parsed.style.unit)
            if is_plain and kinds.counting_of(name, parsed.values):
                parsed = self.parse(name, cells, "datetime")
            elif kind == "numeric" and not is_stated and kinds.are_codes(cells, parsed):
                kind = "categorical"
            if not is_stated and holds_many_words(parsed):
                kind = "categorical"
            if kind != "categorical":
                column = self.numbers(cells, parsed)
                if is_plain and column.kind == "numeric" and kinds.may_be_days(parsed.values):
                    message = f"{name!r} is read as numbers, but may be a spreadsheet's dates."
                    column.findings.append(
                        Finding("dates", name, message, column.as_kind("datetime"))
                    )
                return column
            style = parsed.style
        if kind == "nested":
            return ColumnProfile(name, kind, cells.isna().to_numpy())
        if kind == "categorical" and (is_stated or not kinds.are_unique_labels(cells)):
            return self.categories(name, cells)
        texts = text_series(cells)
        if texts.str.len().max() > MAX_CELL_CHARACTERS:
            raise cell_too_long(f"Column {name!r}")
        blank = texts.isna() | texts.str.strip().str.lower().isin(["", *self.missing_words])
        kind = "text" if kind == "text" else "id"
        missing = blank.to_numpy(dtype=bool)
        return ColumnProfile(
            name, kind, missing, style=style, cells=cells, reads_terms=kind == "text"
        )

    def parse(self, name: str, cells: pd.Series, kind: str) -> Parsed:
        """Parses the cells as numbers or dates, learning how they are written."""
        style = Style(name, kind, missing_words=self.missing_words, is_local=name in self.local)
        return read_column(cells, style, self.parse_options)

    def numbers(self, cells: pd.Series, parsed: Parsed) -> ColumnProfile:
        """The profile of parsed numbers or dates, with markers of missing values blanked out."""
        style, values = parsed.style, parsed.values
        if style.kind == "datetime" and any(map(_shows_an_order, parsed.words)):
            clashing = [_shows_an_order(as_text(cell)) for cell in cells.iloc[parsed.bad_rows]]
            parsed.refuse(cells, parsed.bad_rows[clashing])
        if np.fmax.reduce(values) >= LARGEST or np.fmin.reduce(values) <= -LARGEST:
            values = np.where(np.abs(values) < LARGEST, values, np.nan)
        style = replace(
            style, missing_words=[*style.missing_words, *parsed.words[:100]], markers=[]
        )
        style.has_strays = bool(parsed.words)
        column = ColumnProfile(style.name, style.kind, np.isnan(values), values, style=style)
        # So that a workbook's -999.0, or its date, is missing as the text is.
        as_values = replace(style, missing_words=[], unit=style.unit or "")
        for word in self.missing_words:
            marker = read_column([word], as_values, ANY_OPTIONS).values[0]
            if np.isfinite(marker):
                column.blank_out(float(marker))
        if style.kind == "datetime" and self.pipeline.data.detect_markers:
            _blank_far_dates(column)
        if parsed.words:
            _note_strays(column, parsed)
        if parsed.last_year and not (self.pipeline.data.last_year or column.missing.all()):
            _note_century(column, values)
        if style.name not in self.stated and cells.dtype.kind != "m":
            _note_reading(column, cells, parsed)
        return column

    def categories(
        self, name: str, cells: pd.Series, exact: Mapping[str, str] | None = None
    ) -> ColumnProfile:
        """The profile of a categorical column.

        Merges spellings that differ in case or all say yes, or else the `exact` ones alone.
        """
        folds = self.pipeline.cleaning.merge_spellings and exact is None
        codes, texts, counts = spellings_of(cells)
        if max(map(len, counts)) > MAX_CELL_CHARACTERS:
            raise cell_too_long(f"Column {name!r}")
        synonyms = exact or self.synonyms.get(name, {})
        if folds and not synonyms:
            synonyms = _truth_synonyms(counts, self.missing_words)
        column = learn_categories(name, counts, synonyms, set(self.missing_words), folds)
        encoded = np.array(column.encode_plain(texts), dtype=np.int32)[codes]
        spellings = defaultdict[str, Counter[str]](Counter)
        for text, code in zip(counts, column.encode_plain(list(counts)), strict=True):
            if MISSING < code < column.unseen:
                spellings[column.levels[code - 1]][text.strip()] += counts[text]
        merged = {level: found for level, found in spellings.items() if found.keys() != {level}}
        return ColumnProfile(
            name, "categorical", encoded == MISSING, encoded, column, merged=merged
        )


def holds_many_words(parsed: Parsed) -> bool:
    """Whether the unparsed cells are too frequent and varied to be missing values."""
    are_frequent = len(parsed.bad_rows) > kinds.MOST_STRAYS * len(parsed.values)
    return are_frequent and len(parsed.words) > kinds.FEW_WORDS


def _truth_synonyms(counts: Counter[str], missing_words: list[str]) -> dict[str, str]:
    """For a column of Yes, Y, TRUE, 1, No and the like, the commonest word of each one's side."""
    texts = [
        text for text, _ in counts.most_common() if text.strip().lower() not in ("", *missing_words)
    ]
    if len(texts) > 100:
        return {}
    sides = [[text for text in texts if folded(text) in words] for words in TRUTHS]
    others = {folded(text) for text in texts} - {*TRUTHS[0], *TRUTHS[1]}
    # Single letters alone, such as F, N and T, can be anything.
    has_word = any(len(folded(text)) > 1 for side in sides for text in side)
    if not (others <= MISSING_WORDS and has_word and all(sides)):
        return {}
    return {text: side[0].strip() for side in sides for text in side}


def _shows_an_order(text: str) -> bool:
    return shown_order(split_date(text.strip())) in ("day_first", "month_first")


def _blank_far_dates(column: ColumnProfile) -> None:
    assert column.values is not None
    far = (column.values <= EARLIEST) | (column.values >= LATEST)
    if far.any():
        message = (
            f"{show_date(column.values[far][0])} is far from any real date, so {far.sum():,} such "
            f"cells of {column.name!r} are treated as missing."
        )
        column.values, column.missing = np.where(far, np.nan, column.values), column.missing | far
        column.note("marker", message, pipeline_line("data", "detect_markers", False))


def _note_strays(column: ColumnProfile, parsed: Parsed) -> None:
    words, rows = [word[:30] for word in parsed.words], (parsed.bad_rows[:3] + 1).tolist()
    message = (
        f"{column.name!r} is {column.kind} but for {len(parsed.bad_rows):,} cells "
        f"({listed(words, 3)}; first in rows {listed(rows)}), which are treated as missing."
    )
    column.note("stray_words", message, column.as_kind("categorical"))


def _note_century(column: ColumnProfile, seconds: Array) -> None:
    first, last = show_date(np.nanmin(seconds))[:4], show_date(np.nanmax(seconds))[:4]
    message = f"{column.name!r} has years of two digits, which are read as {first} to {last}."
    other = 2099 if int(first) < 2000 else 1999
    column.note("century", message, pipeline_line("data", "last_year", other))


def _note_reading(column: ColumnProfile, cells: pd.Series, parsed: Parsed) -> None:
    style, row = parsed.style, int(np.argmin(column.missing))
    example, value = as_text(cells.iloc[row]).strip(), parsed.values[row]
    if style.counting:
        message = f"{column.name!r} is read as dates, so that {example} is {show_date(value)}."
        column.note("dates", message, column.as_kind("numeric"))
    elif style.unit not in units.PLAIN:
        amount = f"{value:.10g}{units.in_words(style.unit)}"
        message = f"{column.name!r} is read as numbers, so that {example!r} is {amount}."
        column.note("unit", message, column.as_kind("categorical"))

"""Works out what each column of a training table holds."""

import re
from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np
import pandas as pd

from sweepwright.config.pipeline import Cleaning
from sweepwright.core.arrays import Array, thinned
from sweepwright.data.cells import GAP_WORDS, as_text, distinct, text_series
from sweepwright.data.columns import GAP, CategoryColumn, learn_categories
from sweepwright.data.dates import look_like_dates
from sweepwright.data.limits import MAX_CELL_CHARACTERS, cell_too_long
from sweepwright.data.notation import Notation
from sweepwright.data.numbers import is_code, look_like_numbers
from sweepwright.data.parsing import LARGEST, Parsed, finite, read_dates, read_numbers

SAMPLE = 5000
# Among many different numbers, this many words, however frequent, stand for "missing".
FEW_WORDS = 2
LEAST_ROWS_FOR_AN_ID = 20
_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|uuid|guid|key)(?:$|[\W_]))|[a-z](?:Id|ID)$")
_DATE_NAME = re.compile(r"(?i)(?:^|[\W_])(?:date|datetime|timestamp)(?:$|[\W_])")
_STARTS_A_VALUE = re.compile(
    r"(?i)[\W\d]|inf|[a-z]{0,3}\W*\d|(jan|feb|ma|ap|ju|au|se|oc|no|de|mon|tu|we|th|fr|sa|su).*\d"
)
_COUNTER_NAME = re.compile(r"(?i)(?:^|[\W_])(?:no|nr|number|index|row|unnamed)(?:$|[\W_])|id$")


@dataclass(eq=False)
class Typed:
    """A column with its kind. `values` holds numbers, seconds or category codes, else None."""

    name: str
    kind: str
    gaps: Array
    values: Array | None = None
    categories: CategoryColumn | None = None
    markers: list[float] = field(default_factory=list)
    gap_words: list[str] = field(default_factory=list)
    stray_words: tuple[str, ...] = ()
    stray_cells: int = 0
    merged_cells: int = 0
    in_percent: bool = False

    def blank_out(self, marker: float) -> int:
        assert self.values is not None
        self.markers.append(marker)
        marked = self.values == marker
        if marked.any():
            self.values, self.gaps = np.where(marked, np.nan, self.values), self.gaps | marked
        return int(marked.sum())


def has_id_name(name: str) -> bool:
    return _ID_NAME.search(name.strip()) is not None


def type_column(
    name: str,
    cells: pd.Series,
    notation: Notation,
    cleaning: Cleaning,
    gap_words: list[str],
    stated: str | None = None,
    synonyms: dict[str, str] | None = None,
) -> Typed:
    """`stated` is the kind that the user gave, and `gap_words` their own words for "missing"."""
    kind = stated or ("categorical" if synonyms else _apparent_kind(cells, gap_words))
    if kind == "numeric" and not stated and _are_spreadsheet_days(name, cells):
        kind = "datetime"
    if kind in ("numeric", "datetime"):
        typed = _type_numbers(name, cells, notation, kind, gap_words, stated is not None)
        if typed is not None:
            return typed
        kind = "categorical"
    if cells.dtype.kind == "O" and cells.astype("str").str.len().max() > MAX_CELL_CHARACTERS:
        raise cell_too_long(f"Column {name!r}")
    if kind == "categorical" and not stated and _are_unique_labels(cells):
        kind = "id"
    if kind in ("text", "id"):
        blank = cells.astype("str").str.strip().str.lower().isin(["", *gap_words])
        return Typed(name, kind, (cells.isna() | blank).to_numpy())
    codes, values = distinct(cells)
    texts = [as_text(value) for value in values]
    counts: dict[str, int] = {}
    for text, count in zip(texts, np.bincount(codes).tolist(), strict=True):
        counts[text] = counts.get(text, 0) + count
    column, merged = learn_categories(
        name, counts, synonyms or {}, set(gap_words), cleaning.merge_spellings
    )
    encoded = column.encode(texts).astype(np.int32)[codes]
    return Typed(name, "categorical", encoded == GAP, encoded, column, merged_cells=merged)


def settle(typed: Typed, find_ids: bool) -> None:
    """Marks a column as empty, constant or an id, once its missing-value markers are out."""
    if typed.gaps.all():
        typed.kind = "empty"
    elif typed.values is None:
        return
    elif not typed.gaps.any() and typed.values.min() == typed.values.max():
        typed.kind = "constant"
    elif find_ids and typed.kind == "numeric" and _is_serial(typed.name, typed.values):
        typed.kind = "id"


def _apparent_kind(cells: pd.Series, gap_words: list[str]) -> str:
    if cells.dtype.kind in "fium":
        return "numeric"
    if cells.dtype.kind == "M" or isinstance(cells.dtype, pd.PeriodDtype):
        return "datetime"
    if cells.dtype.kind == "b" or isinstance(cells.dtype, pd.CategoricalDtype):
        return "categorical"
    codes, values = distinct(thinned(cells.dropna(), SAMPLE))
    if values and all(type(cell) in (float, int, Decimal) for cell in values):
        return "numeric"
    seen = Counter[str]()
    for value, count in zip(values, np.bincount(codes).tolist(), strict=True):
        seen[as_text(value).strip()] += count
    gaps = {*GAP_WORDS, *gap_words}
    counts = {text: count for text, count in seen.items() if text.lower() not in gaps}
    if not counts:
        are_gaps = {text.lower() for text in seen} <= GAP_WORDS - {"na", "none"}
        return "numeric" if are_gaps else "categorical"
    spellings, weights = pd.Series(list(counts), dtype="str"), np.array(list(counts.values()))
    # A rough look first, which spares a wide table's categories the full patterns.
    promising = np.average(
        [bool(_STARTS_A_VALUE.match(cell)) for cell in spellings], weights=weights
    )
    for kind, test in (("numeric", look_like_numbers), ("datetime", look_like_dates)):
        if promising < 0.5:
            break
        passed = test(spellings)
        is_mostly = np.average(passed, weights=weights) >= 0.9 or (~passed).sum() <= FEW_WORDS
        if passed.all() or (is_mostly and passed.sum() > 10 * min((~passed).sum(), FEW_WORDS)):
            return "categorical" if any(map(is_code, spellings[passed])) else kind
    words = np.average(spellings.str.count(r"\s+") + 1, weights=weights)
    is_varied = len(counts) > max(10, 0.3 * weights.sum()) or (len(counts) > 100 and words >= 6)
    return "text" if is_varied and words >= 2.5 else "categorical"


def _are_spreadsheet_days(name: str, cells: pd.Series) -> bool:
    """Only its name tells such a column from amounts. The range is 1968 to 2064."""
    is_named = cells.dtype.kind in "fi" and _DATE_NAME.search(name) is not None
    return is_named and cells.min() > 25_000 and cells.max() < 60_000


def _type_numbers(
    name: str, cells: pd.Series, notation: Notation, kind: str, gap_words: list[str], stated: bool
) -> Typed | None:
    parsed = (read_dates if kind == "datetime" else read_numbers)(name, cells, notation, gap_words)
    if kind == "datetime" and look_like_dates(text_series(parsed.words)).any():
        clashing = look_like_dates(text_series(cells.iloc[parsed.bad_rows]))
        Parsed(parsed.values, parsed.bad_rows[clashing]).strictly(
            name, cells, "a date in the order of the others (data.date_order sets the order)"
        )
    values = parsed.values
    if len(parsed.bad_rows) > 0.15 * len(cells) and len(parsed.words) > FEW_WORDS and not stated:
        return None
    if np.fmax.reduce(values) >= LARGEST or np.fmin.reduce(values) <= -LARGEST:
        values = finite(values)
    typed = Typed(name, kind, np.isnan(values), values, gap_words=[*gap_words, *parsed.words[:100]])
    typed.stray_words, typed.stray_cells = parsed.words, len(parsed.bad_rows)
    typed.in_percent = len(parsed.percent_rows) > 0
    for word in gap_words:
        if kind == "numeric" and re.fullmatch(r"-?[0-9]+(\.[0-9]*)?", word):
            typed.blank_out(float(word))
    return typed


def _are_unique_labels(cells: pd.Series) -> bool:
    present = cells.dropna().astype("str")
    if len(present) < max(LEAST_ROWS_FOR_AN_ID, len(cells) / 2):
        return False
    return all(part.nunique() >= 0.95 * len(part) for part in (present[:SAMPLE], present))


def _is_serial(name: str, values: Array) -> bool:
    head = values[:SAMPLE]
    if len(values) < LEAST_ROWS_FOR_AN_ID or (head % 1 != 0).any():
        return False
    if head[0] in (0, 1) and (np.diff(values) == 1).all():
        return True
    if not (has_id_name(name) or _COUNTER_NAME.search(name.strip())):
        return False
    different = len(pd.unique(values))
    if has_id_name(name):
        return different >= 0.95 * len(values)
    is_dense = np.ptp(values) < 2 * len(values) or (np.diff(values) > 0).all()
    return different == len(values) and bool(is_dense)

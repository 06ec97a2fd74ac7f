"""Works out what each column of a training table holds."""

import re
import time
from collections import Counter

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array, thinned
from sweepwright.data import units
from sweepwright.data.alphabet import UNSPACED
from sweepwright.data.cells import MISSING_WORDS, as_text, spellings_of, text_series
from sweepwright.data.counted_dates import COMPACT, SPREADSHEET, counted, likely_counting
from sweepwright.data.dates import YEAR, split_date
from sweepwright.data.parse_options import ANY_OPTIONS, Style
from sweepwright.data.parsing import Parsed, read_column
from sweepwright.data.tables import holds_nested

SAMPLE = 5000
# Among many different numbers, this many words, however frequent, stand for "missing".
FEW_WORDS = 2
MOST_STRAYS = 0.15
LEAST_ROWS_FOR_AN_ID = 20
# A float keeps no more digits than this has.
LONG_NUMBER = 1e15
_ID_WORDS = {"id", "uuid", "guid"}
_COUNTER_WORDS = {"no", "nr", "number", "row"}
_DATE_WORDS = {"date", "datetime", "timestamp"}
_TIME_WORDS = _DATE_WORDS | {"ts", "dt", "epoch", "unix", "utc", "created", "updated", "modified"}
# These name a time only at the end, as in paid_at.
_LAST_WORDS = {"time", "at", "on", "when"}
_PERIOD_WORDS = {"day", "month", "period"}


def apparent_kind(name: str, cells: pd.Series, missing_words: list[str]) -> str:
    """What a sample of the cells looks like. Numbers may yet turn out to be codes or dates."""
    if cells.dtype.kind in "fium":
        return "numeric"
    if cells.dtype.kind == "M" or isinstance(cells.dtype, pd.PeriodDtype):
        return "datetime"
    if cells.dtype.kind == "b" or isinstance(cells.dtype, pd.CategoricalDtype):
        return "categorical"
    if holds_nested(cells):
        return "nested"
    sample = thinned(cells.dropna() if cells.hasnans else cells, SAMPLE)
    numbers = read_column(sample, Style(name, "numeric", missing_words=missing_words), ANY_OPTIONS)
    if not (len(numbers.bad_rows) or numbers.style.unit or np.isnan(numbers.values).all()):
        return "numeric"
    counts = spellings_of(sample)[2]
    texts = [
        text for text in counts if text.strip().lower() not in {*MISSING_WORDS, *missing_words}
    ]
    if not texts:
        return "categorical" if {t.strip().lower() for t in counts} & {"na", "none"} else "numeric"
    weights = np.array([counts[text] for text in texts])
    for kind, passed in (
        ("datetime", np.array([split_date(text.strip()) is not None for text in texts])),
        ("numeric", ~np.isin(np.array([t.strip().lower() for t in texts], object), numbers.words)),
    ):
        is_mostly = np.average(passed, weights=weights) >= 0.9 or (~passed).sum() <= FEW_WORDS
        if passed.all() or (is_mostly and passed.sum() > 10 * min((~passed).sum(), FEW_WORDS)):
            return "categorical" if kind == "datetime" and _lack_years(texts) else kind
    lengths = [len(text.split()) + len(UNSPACED.findall(text)) / 4 for text in texts]
    words = np.average(lengths, weights=weights)
    is_varied = len(texts) > max(10, 0.3 * weights.sum()) or (len(texts) > 100 and words >= 6)
    return "text" if is_varied and words >= 2.5 else "categorical"


def _lack_years(texts: list[str]) -> bool:
    """Whether the likes of 15-Feb count through a month's days, and so are no years."""
    found = (re.fullmatch(r"(\d\d)-\D+|\D+-(\d\d)", text.strip()) for text in texts)
    numbers = {int(match[1] or match[2]) for match in found if match}
    return len(numbers) >= 10 and max(numbers) in (30, 31) and min(numbers) < 15


def are_codes(cells: pd.Series, parsed: Parsed) -> bool:
    """Whether cells that read as numbers are labels: 02134, 3G, or those beside 12345-6789."""
    if parsed.style.unit not in units.PLAIN:
        return _are_labels_with_letters(cells) or len(parsed.bad_rows) > MOST_STRAYS * len(cells)
    if cells.dtype.kind == "f" or parsed.style.unit:
        return False
    rows = np.flatnonzero(np.isfinite(parsed.values))
    sample = [as_text(cell).strip(" -") for cell in cells.iloc[thinned(rows, SAMPLE)].tolist()]
    widths = Counter(len(text) for text in sample if text.isdigit())
    if not widths or widths.total() < 0.9 * len(sample) or (parsed.values[rows] % 1).any():
        return False
    if np.mean(np.abs(parsed.values[rows]) >= LONG_NUMBER) > 0.5:
        return True
    [(width, count)] = widths.most_common(1)
    is_even = count >= 0.8 * len(sample)
    # Such as 12345-6789 or K1A 0B1, but not a range.
    code = rf"\d{{{width}}}[ -](?!\d{{{width}}}$)\d{{3,}}|[a-z]{{1,3}}\d[a-z\d]? ?\d[a-z\d]+"
    has_codes = is_even and width >= 4 and any(re.fullmatch(code, w) for w in parsed.words)
    # Codes that hardly repeat say nothing as categories, while as numbers they keep their order.
    if has_codes and 2 * len(pd.unique(parsed.values[rows])) <= len(rows):
        return True
    if cells.dtype.kind in "iu":
        return False
    texts = text_series(cells)
    padded = texts[texts.str.match(r"\s*0[0-9]+\s*$", na=False).to_numpy(dtype=bool)]
    fits_in = is_even and (padded.str.strip().str.len() == width).any()
    return bool(fits_in or len(padded) >= 0.02 * len(cells))


def _are_labels_with_letters(cells: pd.Series) -> bool:
    """A few such as 3G and 4G, or flats such as 12B."""
    texts = spellings_of(thinned(cells.dropna(), SAMPLE))[2]
    label = r"\d+[A-Za-z]{1,3}" if len(texts) <= min(10, texts.total() / 5) else r"\d+B"
    return all(re.fullmatch(label, text) for text in texts)


def counting_of(name: str, values: Array) -> str | None:
    """What a column of numbers counts, if it holds dates. Its name only backs up its values."""
    if not np.fmax.reduce(values, initial=0) > 25_000:
        return None
    values = values[np.isfinite(values) & (values != 0)]
    if (counting := likely_counting(thinned(values, SAMPLE))) is None or has_id_name(name):
        return None
    words = name_words(name)
    # pay_to_date is an amount.
    is_named = bool(_TIME_WORDS & set(words) or _LAST_WORDS & set(words[-1:]))
    is_named = is_named and "to date" not in " ".join(words)
    seconds, different = counted(values, counting), len(pd.unique(values[:SAMPLE]))
    if counting == COMPACT:
        # Few other numbers are valid days, and rather more are valid months or hours.
        least = 5 if 1e7 < values[0] < 1e8 else 13
        least = 2 if is_named or _PERIOD_WORDS & set(words) else least
        return counting if different >= least and np.isfinite(seconds).mean() >= 0.99 else None
    first, last = seconds.min(), seconds.max()
    if last > time.time() + 5 * YEAR:
        return None
    if counting == SPREADSHEET:
        is_dated = is_named and bool(_DATE_WORDS & set(words))
        return counting if is_dated and first > 0 and last - first < 25 * YEAR else None
    steps = np.diff(seconds)
    is_in_order = different >= 20 and np.ptp(seconds) > 10 * different and (steps >= 0).all()
    is_shown = is_named or is_in_order or (different >= 5 and (seconds % 900 == 0).all())
    return counting if is_shown and first > (15 if is_named else 30) * YEAR else None


def may_be_days(values: Array) -> bool:
    """Whether many different numbers all lie where a spreadsheet's days since 2000 do."""
    first, last = counted(np.array([np.fmin.reduce(values), np.fmax.reduce(values)]), SPREADSHEET)
    return first > 30 * YEAR and last < time.time() + 5 * YEAR and len(pd.unique(values)) >= 10


def name_words(name: str) -> list[str]:
    """The words of order_date, Order Date or orderDate."""
    return re.findall(r"[^\W\d_]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower())


def has_id_name(name: str) -> bool:
    """Whether the name suggests an identifier, as customer_id or orderKey does."""
    words = name_words(name)
    return bool(_ID_WORDS & set(words)) or words[-1:] == ["key"]


def are_unique_labels(cells: pd.Series) -> bool:
    """Whether the cells are mostly present and nearly all different, as ids are."""
    present = cells.dropna()
    if len(present) < max(LEAST_ROWS_FOR_AN_ID, len(cells) / 2):
        return False
    texts = text_series(present)
    return all(part.nunique() >= 0.95 * len(part) for part in (texts[:SAMPLE], texts))


def is_serial(name: str, values: Array) -> bool:
    """Whether the numbers count the rows, or are all different and named like an id."""
    head = values[:SAMPLE]
    if len(values) < LEAST_ROWS_FOR_AN_ID or (head % 1 != 0).any():
        return False
    words = name_words(name)
    if (head[0] in (0, 1) or name.lower().endswith("id")) and (np.diff(values) == 1).all():
        return True
    if has_id_name(name):
        return len(pd.unique(values)) >= 0.95 * len(values)
    if not (_COUNTER_WORDS & set(words[-1:]) or words in (["index"], ["unnamed"])):
        return False
    is_dense = np.ptp(values) < 2 * len(values) or (np.diff(values) > 0).all()
    return len(pd.unique(values)) == len(values) and bool(is_dense)

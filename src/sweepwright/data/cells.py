"""Cells as text, whatever type they arrived in."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError, suggestion

# These mean "missing" among numbers and dates. Among categories they are categories.
MISSING_WORDS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "missing", "<na>", "\\n"}
    | {"?", "-", "--", "---", "–", "—", ".", "..", "#n/a", "#div/0!", "#value!", "#num!", "#ref!"}
    | {"0000-00-00", "0000-00-00 00:00:00"}
)
# A cell such as 1,234 or 03/04/2026 does not show how it is meant.
EITHER = "either"
FEW = 32


class Percentage(float):
    """A workbook's 0.15 that is shown as 15%."""


def as_text(value: Any) -> str:
    """One spelling for a value, so that 1, 1.0 and "1" are the same category. Missing is empty."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        if np.isnan(value):
            return ""
        return str(int(value)) if float(value).is_integer() else str(value)
    if isinstance(value, bytes):
        text = value.decode(errors="replace")
        return value.hex() if "\ufffd" in text else text
    return str(value)


def texts_of(cells: Any) -> Array:
    """Each cell `as_text`, in an array of objects."""
    return np.array([as_text(cell) for cell in cells], dtype=object)


def folded(text: str) -> str:
    """The text without differences of case, spacing, Unicode form, or a final full stop."""
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return plain[:-1] if plain.endswith(".") and plain[-2:-1].isalnum() else plain


def distinct(values: Any) -> tuple[Array, list[Any]]:
    """Each row's index into a list of values, and that list, so that a value is parsed once.

    Missing values become None. A short or mixed column is listed as it is, with its repeats.
    """
    if len(values) <= FEW:
        return np.arange(len(values)), list(values)
    column = values if isinstance(values, pd.Series) else pd.Series(values, dtype=object)
    if column.dtype == object and pd.api.types.infer_dtype(column).startswith("mixed"):
        # 1 equals True, and a list cannot be hashed.
        return np.arange(len(column)), column.tolist()
    codes, uniques = column.factorize()
    found = uniques.to_numpy(dtype=object).tolist()
    if codes.min() < 0:
        codes[codes < 0] = len(found)
        found.append(None)
    return codes, found


def spellings_of(cells: Any) -> tuple[Array, list[str], Counter[str]]:
    """`distinct`, with the values as text, and how many rows have each text."""
    codes, values = distinct(cells)
    texts, counts = [as_text(value) for value in values], Counter[str]()
    for text, count in zip(texts, np.bincount(codes).tolist(), strict=True):
        counts[text] += count
    return codes, texts, counts


def compact(cells: Any) -> Any:
    """Many Python objects of one plain type as an array, which is smaller and quicker to read."""
    dtype = getattr(cells, "dtype", np.dtype(object))
    if isinstance(dtype, pd.ArrowDtype) and dtype.kind in "OS":  # pandas cannot hash such cells
        cells = pd.Series(cells.array.__arrow_array__().to_pylist(), cells.index, object)
    elif dtype != np.dtype(object):
        return cells
    if len(cells) <= FEW:
        return cells
    column = pd.Series(cells, dtype=object)
    types = set(map(type, column.dropna().tolist()))
    if types <= {int, float} or types == {str}:
        with suppress(ValueError, OverflowError, ImportError):  # a server's image has no Arrow
            import pyarrow as pa

            array = pa.array(column, None if types else pa.float64())
            return pd.Series(pd.arrays.ArrowExtensionArray(array), index=column.index)
    return column


def text_series(cells: pd.Series) -> pd.Series:
    """The cells as text, for pandas' string methods."""
    if text_array(cells) is not None:
        return cells
    return pd.Series([as_text(cell) for cell in cells.tolist()], cells.index, object)


def text_array(cells: Any) -> Any:
    """The cells' Arrow array if they are stored as Arrow text, or else None."""
    if not isinstance(getattr(cells, "array", None), pd.arrays.ArrowExtensionArray):
        return None
    array = cells.array.__arrow_array__()
    return array if str(array.type) in ("string", "large_string") else None


def name_key(name: Any) -> str:
    """What stays the same when a column's name is typed in another way."""
    return re.sub(r"[\s_-]+", "", folded(str(name))).replace("\ufeff", "")


def match_name(wanted: str, names: Iterable[str]) -> str | None:
    """The name that equals `wanted`, or the only one with its `name_key`, or else None."""
    known = list(names)
    if wanted in known:
        return wanted
    alike = [name for name in known if name_key(name) == name_key(wanted)]
    return alike[0] if len(alike) == 1 else None


def find_column(wanted: str, names: Iterable[str], setting: str) -> str:
    """The name that matches `wanted`. If none does, the error points at `setting`."""
    known = list(names)
    if (name := match_name(wanted, known)) is None:
        raise InputError(f"There is no column {wanted!r} ({setting}). {suggestion(wanted, known)}")
    return name

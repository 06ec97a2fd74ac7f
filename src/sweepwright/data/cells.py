"""Cells as text, whatever type they arrived in."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError, suggestion

# These mean "missing" among numbers and dates. Among categories they are categories.
GAP_WORDS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "missing", "<na>", "\\n"}
    | {"?", "-", "--", "---", "–", "—", ".", "..", "#n/a", "#div/0!", "#value!", "#num!", "#ref!"}
)
_FEW = 32


def as_text(value: Any) -> str:
    """One spelling for a value, so that 1, 1.0 and "1" are the same category. A gap is empty."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(int(value)) if value.is_integer() else str(value)
    return str(value)


def folded(text: str) -> str:
    """Without differences of case, spacing, Unicode form, or a full stop at the end."""
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return plain[:-1] if plain.endswith(".") and plain[-2:-1].isalnum() else plain


def distinct(values: Any) -> tuple[Array, list[Any]]:
    """Each row's position in a list of values, so that a value is parsed once. A gap is None."""
    if len(values) <= _FEW:
        return np.arange(len(values)), list(values)
    column = values if isinstance(values, pd.Series) else pd.Series(values, dtype=object)
    try:
        codes, uniques = column.factorize()
    except TypeError:  # lists and mappings, from JSON
        codes, uniques = column.map(as_text).factorize()
    found = uniques.tolist()
    if codes.min() < 0:
        codes[codes < 0] = len(found)
        found.append(None)
    return codes, found


def text_series(values: Iterable[Any]) -> pd.Series:
    return pd.Series([as_text(value) for value in values], dtype="str").str.strip()


def name_key(name: Any) -> str:
    """What stays the same when a column's name is typed in another way."""
    return re.sub(r"[\s_-]+", "", folded(str(name))).replace("\ufeff", "")


def match_name(wanted: str, names: Iterable[str]) -> str | None:
    known = list(names)
    if wanted in known:
        return wanted
    alike = [name for name in known if name_key(name) == name_key(wanted)]
    return alike[0] if len(alike) == 1 else None


def find_column(wanted: str, names: Iterable[str], setting: str) -> str:
    known = list(names)
    if (name := match_name(wanted, known)) is None:
        raise InputError(f"There is no column {wanted!r} ({setting}). {suggestion(wanted, known)}")
    return name

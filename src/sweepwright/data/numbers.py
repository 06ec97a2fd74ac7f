"""Numbers as people write them: 1,234.50, 1.234,50, $12, 15%, (300)."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from sweepwright.core.arrays import Array

_CURRENCY = r"[A-Z]{0,2}\$|[€£¥₹₩₽₺₪]|\b(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|PLN|INR|kr)\b"
_DECORATION = rf"{_CURRENCY}|%$|^'"
_PLAIN = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|(?i:[+-]?inf(?:inity)?)"
_EITHER = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_WITH_POINT = (
    r"[+-]?(?:[1-9][0-9]{0,2}(?:,[0-9]{2,3})*,[0-9]{3}(?:\.[0-9]*)?"
    r"|[0-9]*\.[0-9]+(?:[eE][+-]?[0-9]+)?)"
)
_WITH_COMMA = (
    r"[+-]?(?:[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]*)?|[0-9]*,[0-9]+(?:[eE][+-]?[0-9]+)?)"
)
_CODE = re.compile(r"0[0-9]+|[0-9]{16,}")


def undecorated(cells: pd.Series) -> pd.Series:
    if not (is_ascii := cells.str.isascii()).all():  # narrow spaces, full-width digits
        cells = cells.mask(~is_ascii, cells[~is_ascii].str.normalize("NFKC"))
    cells = cells.str.replace("[−–]", "-", regex=True)
    cells = cells.str.replace(_DECORATION, "", regex=True).str.strip()
    cells = cells.str.replace(r"^\(\s*([0-9.,' ]+?)\s*\)$", r"-\1", regex=True)
    cells = cells.str.replace(r"^([0-9.,]+)-$", r"-\1", regex=True)
    cells = cells.str.replace(r"^([+-]) +", r"\1", regex=True)
    spaced = cells.str.fullmatch(r"[+-]?[0-9]{1,3}(?:[ '’][0-9]{3})+(?:[.,][0-9]*)?")
    return cells.mask(spaced, cells[spaced].str.replace("[ '’]", "", regex=True))


def look_like_numbers(cells: pd.Series) -> Array:
    return undecorated(cells).str.fullmatch(f"(?:{_PLAIN}|{_WITH_POINT}|{_WITH_COMMA})").to_numpy()


def is_code(cell: str) -> bool:
    """Leading zeros, or more digits than a number keeps, mark a code."""
    return _CODE.fullmatch(cell) is not None


def decimal_mark(cells: pd.Series) -> str | None:
    """The mark that these cells prove, if they prove one."""
    cells = undecorated(cells[cells.str.contains("[.,]")])
    cells = cells[~cells.str.fullmatch(_EITHER)]
    points, commas = cells.str.fullmatch(_WITH_POINT).sum(), cells.str.fullmatch(_WITH_COMMA).sum()
    return None if points == commas else "." if points > commas else ","


def parse_numbers(cells: pd.Series, decide: Callable[[pd.Series, str], str]) -> Array:
    """NaN where a cell is no number. `decide` gives the mark for a cell such as 1,234."""
    cells = undecorated(cells)
    either = cells.str.fullmatch(_EITHER)
    with_comma = cells.str.fullmatch(_WITH_COMMA) & ~either
    if either.any() and decide(cells, cells[either].iloc[0]) == ",":
        with_comma |= either
    swapped = cells[with_comma].str.replace(".", "").str.replace(",", ".")
    with_point = cells.str.fullmatch(_WITH_POINT) & ~with_comma
    cells = cells.mask(with_comma, swapped).mask(with_point, cells[with_point].str.replace(",", ""))
    numbers = np.full(len(cells), np.nan)
    readable = cells.str.fullmatch(f"(?:{_PLAIN})").to_numpy()
    numbers[readable] = cells[readable].to_numpy(dtype=object).astype(float)
    return numbers

"""Numbers as people write them: 1,234.50, 1.234,50, $12, 15%, (300), 57.7 kg, 66.7K, 18:55."""

import re
import unicodedata
from collections.abc import Iterable

from sweepwright.data.cells import EITHER
from sweepwright.data.units import KNOWN, duration, unit_name

CURRENCY = re.compile(
    r"[A-Z]{0,2}\$|[€£¥₹₩₽₺₪₫₴₦₱฿円元원]|(?<![^\W\d])(?:USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|SEK|NOK"
    r"|DKK|PLN|CZK|HUF|INR|BRL|MXN|ZAR|RUB|kr|zł|Kč|руб|Rs|Rp)(?![^\W\d])(?:\.(?= |$))?"
)
_EXPONENT = r"(?:[eE][+-]?[0-9]+)?"
_DIGITS = rf"(?:[0-9]{{1,3}}(?:[ '’][0-9]{{3}})+(?:[.,][0-9]*)?|[0-9.,]++{_EXPONENT})"
_UNIT = r"%|°? ?[^\W\d_][^\W\d]{0,11}(?:[23.]|/[^\W\d]{1,6}[23]?| [^\W\d]{1,8}\.?)?|°"
_AMOUNT = re.compile(
    rf"'?(?P<open>\()? *+(?P<sign>[+-])? *+(?P<digits>{_DIGITS}|(?i:inf(?:inity)?))"
    rf"(?P<space> *+)(?P<unit>{_UNIT})? *+(?P<close>[)-])?(?P<percent> ?%)?"
)
# What a number's digits show of the decimal mark. The first match counts.
_MARKS = re.compile(
    rf"(?P<none>[0-9]+{_EXPONENT}|[iI].*)|(?P<either>[1-9][0-9]{{0,2}}[.,][0-9]{{3}})"
    rf"|(?P<point>[1-9][0-9]{{0,2}}(?:,[0-9]{{2,3}})*,[0-9]{{3}}(?:\.[0-9]*)?"
    rf"|(?:[0-9]+\.[0-9]*|\.[0-9]+){_EXPONENT})"
    rf"|(?P<comma>[1-9][0-9]{{0,2}}(?:\.[0-9]{{3}})+(?:,[0-9]*)?"
    rf"|(?:[0-9]+,[0-9]*|,[0-9]+){_EXPONENT})"
)
_MARK_OF = {"none": "", "either": EITHER, "point": ".", "comma": ","}
_SPACERS = str.maketrans("", "", " '’")
_DASHES = str.maketrans("−–", "--")


def split_amount(text: str) -> tuple[str, str, str] | None:
    """The signed digits, the decimal mark that they show (perhaps `EITHER`), and the unit."""
    bare, has_currency = CURRENCY.subn("", _plain(text))
    found = _AMOUNT.fullmatch(bare.strip())
    if not found or bool(found["open"]) != (found["close"] == ")"):
        return None
    digits = found["digits"].translate(_SPACERS)
    if not (shown := _MARKS.fullmatch(digits)):
        return None
    unit = unit_name(found["unit"] or (found["percent"] or "").strip())
    if not found["space"] and unit not in KNOWN and re.fullmatch("[a-z]|st|nd|rd|th", unit):
        return None  # a seat, a house number or a rank
    mark = _MARK_OF[str(shown.lastgroup)]
    sign = "-" if found["sign"] == "-" or found["close"] else ""
    return sign + digits, mark, "mn" if has_currency and unit == "m" else unit


def parse_amount(text: str, decimal: str) -> tuple[float, str] | None:
    """The number and its unit. `decimal` decides a cell such as 1,234."""
    parts = split_amount(text)
    if parts is None or parts[2] in ("am", "pm"):
        return duration(_plain(text))
    digits, mark, unit = parts
    if (decimal if mark == EITHER else mark) == ",":
        return float(digits.replace(".", "").replace(",", ".")), unit
    return float(digits.replace(",", "")), unit


def shown_marks(texts: Iterable[str]) -> Iterable[tuple[str, str]]:
    """Each number that has a point or a comma, with the decimal mark that it shows."""
    for text in texts:
        if ("." in text or "," in text) and (parts := split_amount(text)) and parts[1]:
            yield parts[0], parts[1]


def _plain(text: str) -> str:
    """Without narrow spaces, full-width digits or typographic signs."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_DASHES)

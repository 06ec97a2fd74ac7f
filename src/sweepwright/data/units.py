"""What may follow a number, and durations, which are numbers of seconds."""

import re
from collections import Counter

PERCENT = "%"
# The names of these units never appear in a cell. A `FRACTION` is a workbook's 0.15 for 15%, and
# `ELAPSED` and `CLOCK` are the seconds of 1h 30m and of 1:30. `LAP` reads the latter as 90 s.
FRACTION, ELAPSED, CLOCK, LAP = "(fraction)", "(seconds)", "(h:mm)", "(m:ss)"
SCALED = "(scaled)"
# With these, a cell is no more than its number.
PLAIN = (None, "", PERCENT, FRACTION)
_SECONDS = {
    word: seconds
    for words, seconds in {
        "ms": 0.001,
        "s sec second": 1,
        "m min minute": 60,
        "h hr hrs hour": 3600,
        "d day": 86_400,
        "w week": 604_800,
    }.items()
    for word in words.split()
}
_SCALES = {"k": 1e3, "thousand": 1e3, "b": 1e9, "bn": 1e9, "billion": 1e9} | dict.fromkeys(
    ("m", "mn", "mio", "million"), 1e6
)
# The sizes of units that may share a column.
_FAMILIES: list[dict[str, float]] = [
    {PERCENT: 0.01, FRACTION: 1},
    {SCALED: 1} | _SCALES,
    {ELAPSED: 1, CLOCK: 1} | _SECONDS,
    {LAP: 1, ELAPSED: 1, CLOCK: 1 / 60},
    {"mg": 0.001, "g": 1, "kg": 1000, "t": 1e6, "oz": 28.349523125, "lb": 453.59237},
    {"mm": 0.001, "cm": 0.01, "m": 1, "km": 1000, "in": 0.0254, "ft": 0.3048, "mi": 1609.344},
    {"ml": 0.001, "cl": 0.01, "dl": 0.1, "l": 1},
    {"kb": 1, "mb": 2**10, "gb": 2**20, "tb": 2**30},
    {"month": 1, "year": 12, "yr": 12, "yrs": 12},
]
KNOWN = {unit for family in _FAMILIES for unit in family}
_CLOCK = re.compile(
    r"(?:(?P<days>-?[0-9]+) days?,? \+?|(?P<minus>-))?(?P<h>[0-9]+)"
    r"(?::(?P<m>[0-5][0-9])(?::(?P<s>[0-5][0-9]))?(?P<part>[.,][0-9]+)?)? ?(?P<half>[ap]\.?m\.?)?"
)
_DOTTED = re.compile(r"[0-9]{1,2}\.[0-5][0-9]\.[0-5][0-9]")
_PART = re.compile(r"([0-9]+(?:\.[0-9]+)?) ?([a-z]+)(?:,? | and )?")


def unit_name(word: str) -> str:
    """One name for "KG" and "kg.", and for "year" and "years"."""
    word = "mn" if word == "M" else word.lower().rstrip(".")
    return word.removesuffix("s") if len(word) > 3 or word in ("lbs", "kgs") else word


def in_words(unit: str | None) -> str:
    """What follows an amount in a message."""
    if unit in (SCALED, FRACTION):
        return ""
    return " seconds" if unit in (ELAPSED, LAP) else f" {unit}"


def factor(unit: str, wanted: str) -> float:
    """What turns an amount in `unit` into one in `wanted`. NaN if nothing does."""
    if unit in ("", wanted):
        return 1
    sizes = next((sizes for sizes in _FAMILIES if unit in sizes and wanted in sizes), None)
    return sizes[unit] / sizes[wanted] if sizes else float("nan")


def common_unit(units: Counter[str], cells: int) -> str:
    """The unit that nine in ten of the `units` convert to, or "" if there is none."""
    # Among plain numbers, a few others are slips, unless they are such as 1.2K or 15%.
    is_known = bool(units.keys() & (KNOWN - {ELAPSED, CLOCK, "b"}))
    needed = 0.1 if is_known else 0.5
    if units.keys() & {"k", "mn", PERCENT, FRACTION}:
        needed = 0
    if units.total() <= needed * cells:
        return ""
    candidates = [unit for unit, _ in units.most_common(1)]
    if units.keys() & {ELAPSED, CLOCK}:
        candidates.insert(0, ELAPSED)
    if units.keys() & (_SCALES.keys() - {"m"}):
        candidates.insert(0, SCALED)
    for wanted in candidates:
        if sum(n for unit, n in units.items() if factor(unit, wanted) > 0) >= 0.9 * units.total():
            return wanted
    return ""


def duration(text: str) -> tuple[float, str] | None:
    """The seconds in 4:43:41, 1h 30m or PT90M, or from midnight to 6:55 PM."""
    if len(text) > 100:
        return None
    text = text.lower()
    clock = _CLOCK.fullmatch(text.replace(".", ":") if _DOTTED.fullmatch(text) else text)
    if clock and (clock["m"] or clock["half"]):
        hours, minutes, seconds = (float(clock[part] or 0) for part in "hms")
        if clock["half"]:
            if hours > 12:
                return None
            hours = hours % 12 + 12 * clock["half"].startswith("p")
        if clock["part"] and not clock["s"]:  # 1:23.45
            hours, minutes, seconds = 0, hours, minutes
        seconds += float((clock["part"] or "0").replace(",", "."))
        seconds += 86_400 * float(clock["days"] or 0) + 3600 * hours + 60 * minutes
        is_plain = not (clock["s"] or clock["part"] or clock["half"] or clock["days"])
        return -seconds if clock["minus"] else seconds, CLOCK if is_plain else ELAPSED
    if iso := re.fullmatch(r"p([0-9]+[dw])?t([0-9.hms]+)", text):
        text = (iso[1] or "") + iso[2]
    parts = [(float(amount), unit_name(unit)) for amount, unit in _PART.findall(text)]
    if not parts or _PART.sub("", text) or any(unit not in _SECONDS for _, unit in parts):
        return None
    return sum(amount * _SECONDS[unit] for amount, unit in parts), ELAPSED

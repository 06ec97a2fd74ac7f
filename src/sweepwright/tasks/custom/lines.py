"""Finds the values in a line of a command's output."""

import json
import re
from contextlib import suppress

_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_NUMBER = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|(?:nan|inf(?:inity)?)\b)"
# After a name: perhaps its closing quote, = or :, and a number that may be in `tensor(`. What goes
# on with a word, a time of day or a version is no number.
_VALUE = rf"""["']?\s*[=:]\s*(?:[\w.]{{1,20}}\()?((?>{_NUMBER}))(?![a-z]{{3}}|[:./]\d)"""
_NAME_START = r"(?<![\w./@-])"
_ANY_VALUE = re.compile(rf"{_NAME_START}([a-z_][\w./@-]{{0,80}}){_VALUE}", re.IGNORECASE)


def reported_values(line: str, metric: str | None) -> dict[str, float]:
    """The numbers of a JSON object, or those written as `name=0.31` or `name: 0.31`.

    The name of the `metric` may hold spaces too.
    """
    line = _COLOURS.sub("", line).strip()
    if line.startswith("{"):
        with suppress(ValueError, RecursionError, OverflowError):
            pairs = json.loads(line).items()
            numbers = {name: float(value) for name, value in pairs if type(value) in (int, float)}
            if metric is None or metric in numbers:
                return numbers
    values: dict[str, float] = {}
    for name, number in _ANY_VALUE.findall(line):
        values.setdefault(name, float(number))
    if metric and metric not in values and metric in line:
        pattern = f"{_NAME_START}(?-i:{re.escape(metric)}){_VALUE}"
        if match := re.search(pattern, line, re.IGNORECASE):
            values[metric] = float(match[1])
    return values

"""How a figure is written for people."""

import math


def number(value: float | None) -> str:
    """Four significant digits, or whole from a thousand on. A dash for none."""
    if value is None:
        return "-"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def rounded(value: float, width: float) -> str:
    """The value with only the digits that an interval of that `width` leaves meaningful."""
    if not 1e-6 < width < 1e15:
        return number(value)
    decimals = -math.floor(math.log10(width / 3))
    return f"{round(value, decimals) + 0.0:,.{max(decimals, 0)}f}"


def with_range(value: float | None, low: float | None, high: float | None) -> str:
    """A value and its interval, such as "0.84 (0.81 to 0.87)". A dash for none."""
    if value is None or low is None or high is None:
        return number(value)
    shown, first, last = (rounded(each, high - low) for each in (value, low, high))
    return f"{shown} ({first} to {last})"

"""How a figure is written for people."""


def number(value: float | None) -> str:
    """Four significant digits, or whole from a thousand on. A dash for none."""
    if value is None:
        return "-"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"

"""Finds numbers that stand for "missing", such as -200 or 9999."""

import re
from collections import defaultdict

import numpy as np

from sweepwright.core.arrays import Array, thinned
from sweepwright.core.errors import listed
from sweepwright.core.results import Finding, pipeline_line
from sweepwright.data.kinds import Typed

_TYPICAL = re.compile(r"-[1-9]0+|-?9{2,}|-(7{3,}|8{3,})")


def clear_markers(columns: list[Typed], act: bool) -> list[Finding]:
    """Blanks out a marker that is far off in several columns, and reports one that is not."""
    numeric = {
        c.name: (c, c.values) for c in columns if c.kind == "numeric" and c.values is not None
    }
    far_in = defaultdict(list)
    for name, (_, values) in numeric.items():
        for extreme in {float(np.fmin.reduce(values)), float(np.fmax.reduce(values))}:
            if _TYPICAL.fullmatch(f"{extreme:.10g}") and _is_far(extreme, thinned(values, 50_000)):
                far_in[extreme].append(name)
    findings = []
    for marker, names in far_in.items():
        if len(names) == 1 or not act:
            message = (
                f"{marker:g} is far from the other values of {listed(names)}. "
                "It may mean 'missing'."
            )
            findings.append(
                Finding(
                    "marker", names[0], message, pipeline_line("data", "na_values", [int(marker)])
                )
            )
            continue
        # A negative marker is as clear in any column whose other values are never negative.
        names += [
            name
            for name, (_, values) in numeric.items()
            if name not in names and marker < 0 and set(values[values < 0].tolist()) == {marker}
        ]
        cells = sum(numeric[name][0].blank_out(marker) for name in names)
        message = (
            f"{marker:g} is far from the other values in {len(names)} columns "
            f"({listed(names, 3)}), "
            f"so its {cells:,} cells are treated as missing."
        )
        findings.append(
            Finding(
                "marker", names[0], message, pipeline_line("data", "detect_markers", False), True
            )
        )
    return findings


def _is_far(marker: float, values: Array) -> bool:
    others = values[(values != marker) & ~np.isnan(values)]
    if (values == marker).sum() < 2 or len(others) < 10 or others.min() == others.max():
        return False
    low, high = np.quantile(others, [0.1, 0.9])
    gap = np.abs(others - marker).min()
    return bool(gap > max(2 * (high - low), 0.5 * np.ptp(others)))

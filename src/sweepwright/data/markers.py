"""Finds numbers that stand for "missing", such as -200 or 9999."""

import re
from collections import defaultdict

import numpy as np

from sweepwright.core.arrays import Array, thinned
from sweepwright.core.errors import listed
from sweepwright.core.findings import Finding, pipeline_line
from sweepwright.data.column_profile import ColumnProfile

_TYPICAL = re.compile(r"-[1-9]0+|-?9{2,}|-(7{3,}|8{3,})")


def clear_markers(
    features: list[ColumnProfile], target: ColumnProfile | None, act: bool
) -> list[Finding]:
    """Finds numbers that stand for missing values, and returns the findings.

    With `act`, a marker that is far off in several features is blanked out. Any other is only
    reported. A target keeps its values, which may be real however odd.
    """
    numeric = {c.name: c for c in features if c.kind == "numeric"}
    far_in = defaultdict(list)
    for name, column in numeric.items():
        for marker in _far_markers(column):
            far_in[marker].append(name)
    findings = []
    if target and target.kind == "numeric":
        for marker in _far_markers(target):
            message = (
                f"{marker:g} is far from the other values of the target {target.name!r}, in "
                f"{np.sum(target.values == marker):,} rows. If it means 'missing', the model is "
                "wrong until you say so."
            )
            findings.append(_open_finding(target.name, marker, message))
    for marker, names in far_in.items():
        if len(names) == 1 or not act:
            message = f"{marker:g} is far from the other values of {listed(names)}. "
            findings.append(_open_finding(names[0], marker, f"{message}It may mean 'missing'."))
            continue
        # A negative marker is as clear in any column whose other values are never negative.
        names += [
            name
            for name, column in numeric.items()
            if name not in names and marker < 0 and _negatives(column) == {marker}
        ]
        cells = sum(numeric[name].blank_out(marker) for name in names)
        message = (
            f"{marker:g} is far from the other values in {len(names)} columns "
            f"({listed(names, 3)}), so its {cells:,} cells there are treated as missing."
        )
        fix = pipeline_line("data", "detect_markers", False)
        findings.append(Finding("marker", names[0], message, fix, True))
    return findings


def _open_finding(name: str, marker: float, message: str) -> Finding:
    return Finding("marker", name, message, pipeline_line("data", "na_values", [int(marker)]))


def _negatives(column: ColumnProfile) -> set[float]:
    assert column.values is not None
    return set(column.values[column.values < 0].tolist())


def _far_markers(column: ColumnProfile) -> list[float]:
    assert column.values is not None
    extremes = sorted({float(np.fmin.reduce(column.values)), float(np.fmax.reduce(column.values))})
    sample = thinned(column.values, 50_000)
    return [e for e in extremes if _TYPICAL.fullmatch(f"{e:.10g}") and _is_far(e, sample)]


def _is_far(marker: float, values: Array) -> bool:
    others = values[(values != marker) & ~np.isnan(values)]
    if (values == marker).sum() < 2 or len(others) < 10 or others.min() == others.max():
        return False
    low, high = np.quantile(others, [0.1, 0.9])
    distance = np.abs(others - marker).min()
    return bool(distance > max(2 * (high - low), 0.5 * np.ptp(others)))

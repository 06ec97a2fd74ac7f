"""The commented pipeline that `init` prints."""

import json
import textwrap
from pathlib import Path
from typing import Any

from sweepwright.config.pipeline import Pipeline
from sweepwright.core.secrets import public_uri
from sweepwright.metrics.builtin import DEFAULT_METRICS


def starter_pipeline(pipeline: Pipeline, found: dict[str, Any]) -> str:
    """Returns a commented pipeline file for a table, from what inspection `found` in it."""
    data = pipeline.data
    path = data.path.as_posix() if isinstance(data.path, Path) else public_uri(data.path or "")
    stated = data.model_dump(mode="json", exclude_defaults=True, exclude={"path", "target"})
    lines = [
        "# Save this as pipeline.yaml, and run: sweepwright tune pipeline.yaml",
        f"task: {found['task']}",
        "data:",
        f"  path: {_quoted(path)}",
        f"  target: {_quoted(found['target'])}",
        *(f"  {key}: {_quoted(value)}" for key, value in stated.items()),
        "  # ignore: []       # columns that are not known when you predict",
        '  # na_values: []    # further values that mean "missing"',
        "  # The kinds that were found. Uncomment `types` and a line to change one.",
        "  # types:",
        *(
            f"  #   {_quoted(c['name'])}: {c['kind']}"
            for c in found["columns"]
            if c["kind"] not in ("constant", "empty")
        ),
        "",
    ]
    findings = found["findings"]
    if section := found.get("forecast"):
        lines += _forecast_lines(section)
        # Those on the splits of rows do not apply, and the section is here already.
        others = ("validation:", 'forecast: {"', "data: {detect_time_order")
        findings = [
            finding for finding in findings if not (finding["fix"] or "").startswith(others)
        ]
    for finding in findings:
        lines += textwrap.wrap(finding["message"], 98, initial_indent="# ", subsequent_indent="# ")
        if finding["fix"]:
            lines.append(
                f"#   {'To undo' if finding['handled'] else 'To deal with it'}, "
                f"add to its section: {_escaped(finding['fix'])}"
            )
        lines.append("")
    lines += [
        "cleaning:",
        "  max_missing: 1.0      # drop columns with a larger share of missing values",
        "  missing_rows: impute  # or drop",
        "search:",
        "  time: 60s             # or, for a sweep that repeats exactly, `trials: 50`",
        f"  metric: {found.get('metric') or DEFAULT_METRICS[found['task']]}",
        "",
        "# With no `algorithms`, the default sweep chooses. A value is fixed, "
        "and a list is searched.",
        "# steps:",
        "#   scaling: [standard, min_max]",
        "# algorithms:",
        "#   linear:",
        "#   lightgbm:",
        "#     num_leaves: {low: 4, high: 128, log: true}",
    ]
    return "\n".join(lines)


def _forecast_lines(section: dict[str, Any]) -> list[str]:
    hints = {
        "known": "[]         # columns whose future values you know, such as a price",
        "holidays": "US      # a country's public holidays",
    }
    return [
        "# For a regression on the other columns, run init with --set task=regression.",
        "forecast:",
        *(f"  {key}: {_quoted(value)}" for key, value in section.items()),
        *(f"  # {key}: {hint}" for key, hint in hints.items() if key not in section),
        "",
    ]


def _quoted(value: Any) -> str:
    return _escaped(json.dumps(value, ensure_ascii=False))


def _escaped(text: str) -> str:
    """YAML takes some unprintable characters for line ends, which would end a comment."""
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)

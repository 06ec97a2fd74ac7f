"""Results go to standard output, and messages to standard error."""

import json
import sys
from collections.abc import Sequence
from typing import Any

from sweepwright.core.terminal import printable


def show(text: str) -> None:
    """Prints a result to standard output."""
    print(printable(text, sys.stdout))


def show_json(content: Any) -> None:
    """Prints `content` as indented JSON."""
    print(json.dumps(content, indent=2))


def show_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Prints rows under a header, in aligned columns."""
    cells = [list(header), *([" ".join(str(cell).split("\n")) for cell in row] for row in rows)]
    widths = [max(len(row[index]) for row in cells) for index in range(len(header))]
    for row in cells:
        show("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def show_findings(findings: list[dict[str, Any]], most: int = 1000) -> None:
    """Prints up to `most` of the audit's findings, each with its fix."""
    for finding in findings[:most]:
        show(f"- {finding['message']}")
        if finding["fix"]:
            show(f"    {'To undo' if finding['handled'] else 'To deal with it'}: {finding['fix']}")
    if len(findings) > most:
        show(f"- And {len(findings) - most} more, in the report.")

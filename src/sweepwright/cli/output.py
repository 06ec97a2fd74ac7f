"""Results go to standard output, and messages to standard error."""

import json
import re
import sys
from collections.abc import Sequence
from typing import Any

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str, stream: Any) -> str:
    """Escapes control characters, and those that `stream` cannot encode.

    A cell's escape codes must not drive the terminal.
    """
    text = _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)
    encoding = stream.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def tell(text: str) -> None:
    """Prints a message to standard error."""
    # One write, since two threads may have something to say.
    print(f"{printable(text, sys.stderr)}\n", end="", file=sys.stderr, flush=True)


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

"""Messages for a terminal, in which a user's text stays text."""

import re
import sys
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

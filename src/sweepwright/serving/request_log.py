"""A line on standard error for each request. It holds nothing that the client sent."""

import sys
import threading
import time
from collections import deque
from contextlib import suppress
from functools import lru_cache

from sweepwright.core.terminal import printable

PAUSE_SECONDS = 0.1
# If nobody reads the log, its oldest lines are dropped, and the answers do not wait.
MOST_WAITING = 100_000


class RequestLog:
    """Collects lines, which a thread of its own writes."""

    def __init__(self) -> None:
        self._lines: deque[str] = deque(maxlen=MOST_WAITING)

    def request(
        self, method: str, path: str, status: int, seconds: float, rows: int, model_id: str
    ) -> None:
        """Notes a request."""
        self._lines.append(
            f"{_stamp(int(time.time()))} {method} {path} status={status} "
            f"ms={1000 * seconds:.1f} rows={rows} model={model_id}\n"
        )

    def message(self, text: str) -> None:
        """Notes a message."""
        self._lines.append(f"{_stamp(int(time.time()))} {printable(text, sys.stderr)}\n")

    def write_until(self, stop: threading.Event) -> None:
        """Writes what has been noted, up to and including the moment when `stop` is set."""
        is_last = False
        while not is_last:
            is_last = stop.wait(PAUSE_SECONDS)
            if lines := [self._lines.popleft() for _ in range(len(self._lines))]:
                with suppress(OSError):  # its reader has gone
                    print("".join(lines), end="", file=sys.stderr, flush=True)


@lru_cache(maxsize=1)
def _stamp(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))

"""Repeats the calls that a server turns away as too many.

MLflow's own retries would also repeat a call that may have been carried out, which makes duplicate
runs, and would take minutes to report a server that is down.
"""

import re
import time
from collections.abc import Callable
from functools import partial
from typing import Any, cast

from mlflow import MlflowClient

# Together they outlast a limit by the minute. Each is shorter than the tracker's patience.
PAUSES = (0.25, 0.5, 1, 2, 4, 8, 8, 8, 8, 8, 8, 8)
# MLflow keeps the status only in its message.
_TOO_MANY = re.compile(r"too many 429 error|error code 429|429 Client Error")


def persistent(client: MlflowClient, on_answer: Callable[[], None] = lambda: None) -> MlflowClient:
    """A stand-in for `client`, which calls `on_answer` whenever the store has answered."""
    return cast(MlflowClient, _Persistent(client, on_answer))


class _Persistent:
    def __init__(self, client: MlflowClient, on_answer: Callable[[], None]) -> None:
        self._client, self._on_answer = client, on_answer

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._client, name)
        return partial(self._call, member) if callable(member) else member

    def _call(self, method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        for pause in (*PAUSES, None):
            try:
                answer = method(*arguments, **options)
            except Exception as error:
                if pause is None or not _TOO_MANY.search(str(error)):
                    raise
                self._on_answer()
                time.sleep(pause)
            else:
                self._on_answer()
                return answer

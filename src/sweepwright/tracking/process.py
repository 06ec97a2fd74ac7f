"""The MLflow exporter's process. It follows a run folder until its parent ends the sweep."""

import json
import threading
from pathlib import Path
from typing import IO, Any

from sweepwright.core.children import adopt_parent
from sweepwright.core.errors import InputError
from sweepwright.core.secrets import scrubbed
from sweepwright.store.run import RunFolder

POLL_SECONDS = 0.15
RETRY_SECONDS = 2.0


def follow(requests: IO[bytes], answers: IO[bytes]) -> None:
    """Exports a run folder to MLflow as it grows, retrying after errors.

    The first line of `requests` names the folder and the store, and the second ends the sweep.
    Progress goes to `answers` as JSON lines.
    """
    from sweepwright.tracking.exporter import Exporter

    order = json.loads(requests.readline())
    over = threading.Event()
    exporter = None

    def wait_for_the_end() -> None:
        requests.readline()
        over.set()

    def tell(**news: Any) -> None:
        answers.write(json.dumps(news).encode() + b"\n")
        answers.flush()

    threading.Thread(target=wait_for_the_end, daemon=True).start()
    tell(started=True)
    while True:
        is_last = over.is_set()
        try:
            exporter = exporter or Exporter(RunFolder(Path(order["folder"])), order["uri"], tell)
            exporter.send_trials()
            if is_last:
                exporter.send_results()
                tell(done=True)
        except InputError as error:  # waiting will not help, so its advice is passed on whole
            exporter = None
            tell(error=str(error), refused=True)
        except Exception as error:
            exporter = None
            reason = scrubbed(f"{type(error).__name__}: {error}", order["uri"])[:300]
            tell(error=reason, refused=False, uploading=0)
        if is_last:
            return
        over.wait(POLL_SECONDS if exporter else RETRY_SECONDS)


if __name__ == "__main__":
    follow(*adopt_parent())

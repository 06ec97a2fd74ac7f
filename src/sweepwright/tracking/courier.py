"""A process that follows a run folder and delivers it, until its parent says that the sweep is
over."""

import json
import threading
from pathlib import Path
from typing import IO, Any

from sweepwright.core.children import adopt_parent
from sweepwright.core.secrets import scrubbed
from sweepwright.store.run import RunFolder

POLL_SECONDS = 0.15
RETRY_SECONDS = 2.0


def follow(requests: IO[bytes], answers: IO[bytes]) -> None:
    from sweepwright.tracking.delivery import Delivery

    order = json.loads(requests.readline())
    over = threading.Event()
    delivery = None

    def wait_for_the_end() -> None:
        requests.readline()
        over.set()

    def tell(**news: Any) -> None:
        answers.write(json.dumps(news).encode() + b"\n")
        answers.flush()

    def tell_progress() -> None:
        assert delivery is not None
        tell(run_id=delivery.run_id, delivered=delivery.delivered, added=delivery.added, error=None)

    threading.Thread(target=wait_for_the_end, daemon=True).start()
    while True:
        is_last = over.is_set()
        try:
            if delivery is None:
                delivery = Delivery(RunFolder(Path(order["folder"])), order["uri"])
                tell_progress()
            delivery.send_trials(tell_progress)
            if is_last:
                delivery.send_results()
                tell(done=True)
        except Exception as error:
            delivery = None
            tell(error=scrubbed(f"{type(error).__name__}: {error}", order["uri"])[:300])
        if is_last:
            return
        over.wait(POLL_SECONDS if delivery else RETRY_SECONDS)


if __name__ == "__main__":
    follow(*adopt_parent())

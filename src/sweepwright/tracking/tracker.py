"""Tracks a sweep from a process of its own, so that no store can slow or stop the training."""

import contextlib
import json
import os
import threading
from typing import Any

from sweepwright.core.children import start_child, stop_child
from sweepwright.core.clock import Timer
from sweepwright.store.run import RunFolder
from sweepwright.tracking.address import sqlite_path

# A trial takes three requests, and a sweep's results about eight times as many.
RESULTS_IN_TRIALS = 8
# A store that is behind, and has been silent for longer, is not waited for.
SILENT_SECONDS = 2.0
# How long a silent store is waited for, when no deadline comes sooner.
PATIENCE_SECONDS = {"local": 60.0, "remote": 15.0}
# An upload is silent until it ends, so it is given the time that a slow link needs.
SLOWEST_BYTES_A_SECOND = 50_000
QUICK_TO_FAIL = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "30"}


class Tracker:
    """Starts the MLflow exporter's process for a run, and follows its progress.

    `news` holds the latest `run_id`, `delivered`, `added`, `error` and `done`. With `refused`,
    the error is one that only the user can mend.
    """

    def __init__(self, run: RunFolder, uri: str) -> None:
        self.news: dict[str, Any] = {}
        self._is_local = sqlite_path(uri) is not None
        self._heard = Timer()
        environment = {name: os.environ.get(name, value) for name, value in QUICK_TO_FAIL.items()}
        environment["MLFLOW_TRACKING_URI"] = uri
        environment["MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT"] = "true"  # a request for each trial
        self._process = start_child("sweepwright.tracking.process", environment)
        self._send({"folder": str(run.path.resolve()), "uri": uri})
        self._reader = threading.Thread(target=self._listen, daemon=True)
        self._reader.start()

    def seconds_needed(self, trials: int) -> float:
        """Estimates the time to export the rest of `trials` and the sweep's results.

        It assumes the pace so far. A store that fails or is silent gets no time from the search.
        """
        news, behind = self.news, trials - self.news.get("delivered", 0)
        if news.get("error") or (behind and self._heard.elapsed > SILENT_SECONDS):
            return 0.0
        results = RESULTS_IN_TRIALS * news.get("quickest_trial", 0.0)
        return results + behind * news.get("mean_trial", 0.0)

    def finish(self, deadline: Timer) -> bool:
        """Waits for the exporter until `deadline`, stops it, and returns whether it sent all."""
        self._send("over")
        self._heard = Timer()
        while (
            self._reader.is_alive()
            and not deadline.expired
            and self._heard.elapsed < self._patience()
        ):
            self._reader.join(min(0.05, deadline.left))
        self.close()
        return self.news.get("done", False)

    def close(self) -> None:
        """Stops the exporter's process without waiting for what is unsent."""
        stop_child(self._process)
        self._reader.join()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with contextlib.suppress(OSError):
                pipe.close()

    def _patience(self) -> float:
        """Until the exporter has started, its silence is this machine's and not the server's."""
        is_remote = not self._is_local and self.news.get("started")
        upload = self.news.get("uploading", 0) / SLOWEST_BYTES_A_SECOND
        return PATIENCE_SECONDS["remote" if is_remote else "local"] + upload

    def _send(self, message: Any) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(OSError):
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
            self._process.stdin.flush()

    def _listen(self) -> None:
        for line in self._process.stdout or []:
            if line.endswith(b"\n"):
                self.news, self._heard = self.news | json.loads(line), Timer()
                if self.news.get("done"):
                    return

"""The server's Prometheus metrics."""

import asyncio
import os
from functools import cache
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from sweepwright.core.arrays import sample_rows
from sweepwright.data.columns import CategoryColumn
from sweepwright.data.schema import Rows
from sweepwright.serving.deployment import Served

# With several workers, each keeps its values in a file in this folder.
SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
REFUSALS = {401: "token", 413: "too_large", 422: "bad_input"}
# Rows are counted together, which costs a request next to nothing.
WAIT_SECONDS = 0.5
# Drift is that of about so many recent rows.
RECENT_ROWS = 10_000


class Metrics:
    """Counts requests, and watches the rows of the model in use."""

    def __init__(self) -> None:
        registry = self._registry = CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"sweepwright_{name}", meaning, labels, registry=registry)

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            options: dict[str, Any] = {"registry": registry, "multiprocess_mode": "mostrecent"}
            return Gauge(f"sweepwright_{name}", meaning, labels, **options)

        self._requests = cache(counter("requests", "Requests.", "path", "status").labels)
        self._refusals = counter("refusals", "Requests that were refused.", "reason")
        self._rows = counter("rows", "Rows that were answered.")
        self._unseen = counter("unseen_categories", "Cells that training did not have.", "column")
        self._latency = Histogram(
            "sweepwright_latency_seconds", "Of POST /predict.", buckets=SECONDS, registry=registry
        )
        self._model = gauge("model", "1 for the model in use.", "model")
        self._stale = gauge("model_refused", "1 while a new model cannot be loaded.")
        self._drifted = gauge("drifted", "1 if recent rows differ from training's.", "column")
        self._shift = gauge("drift_shift", "The share of recent rows that have moved.", "column")
        for reason in REFUSALS.values():
            self._refusals.labels(reason)
        self._served: Served | None = None
        self._waiting: list[Rows] = []

    def count_request(self, path: str, status: int, seconds: float) -> None:
        """`path` is a route's, so that strangers cannot add labels."""
        self._requests(path, status).inc()
        if path == "/predict":
            self._latency.observe(seconds)
        if status in REFUSALS:
            self._refusals.labels(REFUSALS[status]).inc()

    def count_rows(self, served: Served, rows: Rows) -> None:
        """Notes rows that the model has answered. Those of a model that is gone are not watched."""
        if served is not self._served:
            return self._rows.inc(len(rows))
        if not self._waiting:
            asyncio.get_running_loop().call_later(WAIT_SECONDS, self._count_waiting)
        self._waiting.append(Rows(rows.values, (), rows.raw_texts))

    def watch(self, served: Served) -> None:
        """Starts afresh, if this is another model than before."""
        if served is self._served:
            return
        self._count_waiting()
        if self._served:
            self._model.labels(self._served.id).set(0)
            self._show_drift(is_over=True)
        self._served, model = served, served.model
        self._monitor = model.drift_monitor() if model.tells_drift else None
        columns = enumerate(model.schema.columns)
        self._categories = {i: c for i, c in columns if isinstance(c, CategoryColumn)}
        for column in self._categories.values():
            self._unseen.labels(column.name)
        self._model.labels(served.id).set(1)
        self._show_drift()

    def text(self, has_trouble: bool) -> bytes:
        """The metrics of all workers, in Prometheus' format."""
        self._count_waiting()
        self._stale.set(has_trouble)
        if SHARED_FOLDER not in os.environ:
            return generate_latest(self._registry)
        MultiProcessCollector(together := CollectorRegistry())
        return generate_latest(together)

    def _count_waiting(self) -> None:
        if not self._waiting:
            return
        rows, self._waiting = Rows.joined(self._waiting), []
        self._rows.inc(len(rows))
        for index, column in self._categories.items():
            self._unseen.labels(column.name).inc(int(column.is_novel(rows.values[:, index]).sum()))
        if self._monitor:
            if self._monitor.rows > RECENT_ROWS:
                self._monitor.halve()
            self._monitor.add(rows.take(sample_rows(len(rows), RECENT_ROWS)))
            self._show_drift()

    def _show_drift(self, is_over: bool = False) -> None:
        for column in self._monitor.report()["columns"] if self._monitor else []:
            self._drifted.labels(column["name"]).set(0 if is_over else column["drifted"])
            self._shift.labels(column["name"]).set(0 if is_over else column["shift"])

"""Starts a new run: its workers, its table and its folder."""

import shutil
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sweepwright.api import identity
from sweepwright.api.preparing import Prepared, prepare_code, prepare_table, store_estimators
from sweepwright.api.result import Result
from sweepwright.api.running import run_sweep
from sweepwright.config.loading import merged, shareable, to_yaml
from sweepwright.config.pipeline import Pipeline
from sweepwright.config.tuned import tuned_values
from sweepwright.core.errors import InputError
from sweepwright.core.files import is_stream
from sweepwright.core.secrets import public_uri
from sweepwright.store.run import RunFolder
from sweepwright.tasks.registry import preload_for
from sweepwright.tracking.address import resolve_uri
from sweepwright.tuning.budget import Budget
from sweepwright.tuning.callback import Callback
from sweepwright.tuning.dispatcher import Dispatcher
from sweepwright.tuning.executors.base import Executor
from sweepwright.tuning.executors.start import start_executor


@dataclass(frozen=True)
class Start:
    """Where a new run goes, who hears of it, its clock, and the pipeline file that it is from."""

    out: str | Path | None
    force: bool = False
    callback: Callback | None = None
    budget: Budget = field(default_factory=Budget)
    source: Path | None = None

    def code(self, settings: Pipeline, live: Mapping[str, Any]) -> Result:
        """Tunes the user's own code."""
        with self._workers(settings) as executor:
            return self._run(settings, prepare_code(settings, self.source, live), executor)

    def table(
        self,
        settings: Pipeline,
        frame: Any = None,
        prepare: Callable[[Pipeline, int, Budget], Prepared] = prepare_table,
    ) -> Result:
        """Sweeps the pipeline's table, or the `frame`. The run keeps a table that was no file."""
        source, query = settings.data.path if frame is None else frame, settings.data.query
        if source is None:
            raise InputError(
                "No table is given. Pass --data FILE, or set data.path in a pipeline file."
            )
        with self._workers(settings) as executor:
            from sweepwright.data.sources import as_file

            # `force` would replace a table that the earlier run keeps.
            is_kept = (
                isinstance(source, Path) and self.out and RunFolder(Path(self.out)).owns(source)
            )
            with as_file(source, query, bool(is_kept)) as path:
                settings = settings.with_table(path)
                prepared = prepare(settings, executor.slots, self.budget)
                if is_stream(source):
                    prepared.state["data"]["source"] = public_uri(str(source)).partition("?")[0]
                    prepared.state["data"]["query"] = query
                is_same = isinstance(source, Path) and path == source
                return self._run(settings, prepared, executor, None if is_same else path)

    @contextmanager
    def folder(
        self, settings: Pipeline, prepared: Prepared, table: Path | None = None
    ) -> Iterator[RunFolder]:
        """The new run's folder, locked, with its settings and any temporary `table` in it."""
        state = self._first_state(settings, prepared)
        name = self.source.stem if self.source else prepared.name.partition(".")[0]
        run = RunFolder.new(name) if self.out is None else RunFolder(Path(self.out))
        if table:
            state["pipeline"]["data"]["path"] = run.table_file("".join(table.suffixes)).name
        with run.locked():
            run.refuse_if_taken(self.force)
            with run.begun(to_yaml(state["pipeline"]), state):
                if table:
                    shutil.move(table, run.table_file("".join(table.suffixes)))
                store_estimators(run, settings)
                yield run

    def _workers(self, settings: Pipeline) -> Executor:
        if self.out is not None:
            RunFolder(Path(self.out)).refuse_if_taken(self.force)
        self.budget.limit_to(settings.search)
        return executor_for(settings, self.budget)

    def _run(
        self, settings: Pipeline, prepared: Prepared, executor: Executor, table: Path | None = None
    ) -> Result:
        with self.folder(settings, prepared, table) as run:
            dispatcher = Dispatcher(executor, self.budget)
            return run_sweep(run, prepared, dispatcher, tracking_uri(settings), self.callback)

    def _first_state(self, settings: Pipeline, prepared: Prepared) -> dict[str, Any]:
        search, source, uri = settings.search, self.source, tracking_uri(settings)
        uri = uri and public_uri(uri)
        inferred = {
            "task": prepared.state["task"],
            "tracking": {"uri": uri},
            "search": {"time": search.seconds},
        }
        return prepared.state | {
            "id": uuid.uuid4().hex,
            "started_at": time.time() - self.budget.elapsed,
            "tracking_uri": uri,
            "experiment": settings.tracking.experiment,
            "tuned": tuned_values(),
            "goal": {"trials": search.trials, "seconds": search.seconds},
            "pipeline": merged(merged(shareable(settings), inferred), prepared.resolved),
            "source": source and str(source),
            "source_settings": source and identity.source_settings(source),
        }


def executor_for(settings: Pipeline, budget: Budget) -> Executor:
    """Starts the workers, which import what the pipeline's task needs."""
    preload, is_own_code = preload_for(settings.task), settings.objective is not None
    return start_executor(settings.search, preload, budget.clock, shares_cores=is_own_code)


def tracking_uri(settings: Pipeline) -> str | None:
    """The MLflow store that the pipeline asks for, if any."""
    return resolve_uri(settings.tracking.uri) if settings.tracking.enabled else None

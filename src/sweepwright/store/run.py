"""A run folder: its settings, its log of finished trials, and its lock."""

import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sweepwright import __version__
from sweepwright.core.errors import InputError
from sweepwright.core.files import (
    DRAFT_PREFIX,
    copy_extras,
    read_json,
    reading,
    write_json,
    write_text,
)
from sweepwright.core.trial import Trial
from sweepwright.store.archive import FORMAT_VERSION, check_format


class RunFolder:
    """The folder that holds a sweep's settings, trials, checkpoints, model and report."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.state_file = path / "run.json"
        self.pipeline_file = path / "pipeline.yaml"
        self.trials_file = path / "trials.jsonl"
        self.summary_file = path / "summary.json"
        self.report_file = path / "report.html"
        self.evidence_file = path / "evidence.skops"
        self.estimators_file = path / "estimators.skops"
        self.model_folder = path / "model"
        self.checkpoints = path / "checkpoints"
        self.trials_folder = path / "trials"

    def table_file(self, ending: str) -> Path:
        """Where it keeps a table that was no file, such as a frame, for `resume`."""
        return self.path / f"sweepwright-table{ending}"

    @property
    def replaced(self) -> RunFolder:
        """The run that `--force` put aside, until this one has a model."""
        return RunFolder(self.path / ".replaced")

    @classmethod
    def open(cls, path: Path) -> RunFolder:
        """Returns the run at `path`. Raises `InputError` if there is none, or it is too new."""
        run = cls(path)
        if not run.is_run():
            raise InputError(
                f"{path} is not a run folder. Give the folder that `sweepwright tune` wrote."
            )
        check_format(run.state(), path)
        return run

    @classmethod
    def new(cls, name: str) -> RunFolder:
        """Makes a folder of its own under `runs`, even if two sweeps start in one second."""
        base = Path("runs") / (re.sub(r"[^\w-]+", "-", name) + time.strftime("-%Y%m%d-%H%M%S"))
        path, attempt = base, 1
        while True:
            try:
                path.mkdir(parents=True)
                return cls(path)
            except FileExistsError:
                attempt += 1
                path = base.with_name(f"{base.name}-{attempt}")

    def is_run(self) -> bool:
        """Whether the folder holds a Sweepwright run. Other programs write a run.json too."""
        state = self.state() if self.state_file.is_file() else None
        return isinstance(state, dict) and {"format", "sweepwright"} <= state.keys()

    def has_table(self) -> bool:
        """Whether it ends in a model. A sweep of the user's code has its trials' files instead."""
        return self.state()["data"] is not None

    def owns(self, path: Path) -> bool:
        """Whether `path` is one of the run's own files, or lies in one of its folders."""
        return any(path.resolve().is_relative_to(part.resolve()) for part in self._parts())

    def refuse_if_taken(self, force: bool) -> None:
        """Raises `InputError` unless a new run may be written here.

        `force` allows a folder that is not empty, unless another program's files would be lost.
        """
        is_run = self.is_run()
        if self.path.is_file() or (not is_run and any(part.exists() for part in self._parts())):
            raise InputError(
                f"{self.path} already exists and is not a run folder. Choose another --out."
            )
        if self.path.is_dir() and not force and any(p.name != ".lock" for p in self.path.iterdir()):
            extend = f", extend it with `sweepwright resume {self.path}`" if is_run else ""
            raise InputError(
                f"{self.path} already exists. Choose another --out{extend}, "
                "or add --force to replace it."
            )

    @contextmanager
    def begun(self, pipeline_text: str, state: dict[str, Any]) -> Iterator[None]:
        """Starts a new run in this folder, as a context manager.

        An earlier run comes back if this one ends before any trial is complete.
        """
        if self.model_folder.exists() or self._has_complete_code():
            self.drop_replaced()
            self._move_to(self.replaced)
        self._clear()
        write_json(self.state_file, {"format": FORMAT_VERSION, "sweepwright": __version__} | state)
        write_text(self.pipeline_file, pipeline_text)
        try:
            yield
        finally:
            has_results = (
                self.model_folder.exists() or self._checkpoint_files() or self._has_complete_code()
            )
            if self.replaced.state_file.exists() and not has_results:
                self._clear()
                self.replaced._move_to(self)
                shutil.rmtree(self.replaced.path)

    def drop_replaced(self) -> None:
        """Deletes the run that `--force` put aside. Call it once this run has a model."""
        if self.replaced.model_folder.exists() and self.model_folder.exists():
            copy_extras(self.replaced.model_folder, self.model_folder)
        shutil.rmtree(self.replaced.path, ignore_errors=True)

    def clear_checkpoints(self) -> None:
        """Deletes the trials' stored models and predictions."""
        for path in self._checkpoint_files():
            path.unlink()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Holds the folder's write lock, or raises `InputError` if another process has it.

        The system releases this lock however its holder ends.
        """
        from filelock import FileLock, Timeout

        try:
            self.path.mkdir(parents=True, exist_ok=True)
            held = FileLock(self.path / ".lock", blocking=False).acquire()
        except Timeout:
            raise InputError(
                f"Another process is writing {self.path}. Wait for it, or stop it."
            ) from None
        except OSError as error:
            raise InputError(
                f"Cannot write to {self.path}: {error.strerror}. Choose another folder."
            ) from error
        with held:
            yield

    def repair(self) -> None:
        """Removes what a kill can leave behind: drafts, and a half-written last line."""
        for draft in [
            *self.path.glob(f"{DRAFT_PREFIX}*"),
            *self.checkpoints.glob(f"{DRAFT_PREFIX}*"),
        ]:
            displaced = draft / f"{self.model_folder.name}.old"
            if displaced.exists() and not self.model_folder.exists():
                displaced.replace(self.model_folder)
            shutil.rmtree(draft, ignore_errors=True)
        if self.trials_file.exists():
            os.truncate(self.trials_file, self.trials_file.read_bytes().rfind(b"\n") + 1)

    def state(self) -> dict[str, Any]:
        """Returns the content of run.json."""
        fix = "Restore it from a copy, or use another folder. A model beside it still predicts."
        return read_json(self.state_file, fix)

    def update_state(self, **changes: Any) -> None:
        """Sets top-level keys in run.json."""
        write_json(self.state_file, self.state() | changes)

    def summary(self) -> dict[str, Any] | None:
        """Returns the sweep's summary, or None if it has none yet."""
        fix = f"Delete it, and `sweepwright resume {self.path}` writes it again."
        return read_json(self.summary_file, fix) if self.summary_file.exists() else None

    def finished_summary(self) -> dict[str, Any]:
        """Returns the sweep's summary, or raises `InputError` if it has none yet."""
        if (summary := self.summary()) is None:
            raise InputError(
                f"{self.path} has no result yet. Finish it with `sweepwright resume {self.path}`."
            )
        return summary

    def append(self, trial: Trial) -> None:
        """Adds a finished trial to the log."""
        with self.trials_file.open("ab") as log:
            log.write(trial.to_json().encode() + b"\n")

    def trials_from(self, offset: int) -> Iterator[tuple[Trial, int]]:
        """Yields each logged trial past the byte `offset`, with the offset that follows it.

        A half-written last line is skipped.
        """
        if self.trials_file.exists():
            with self.trials_file.open("rb") as log:
                log.seek(offset)
                for line in log:
                    if line.endswith(b"\n"):
                        offset += len(line)
                        with reading(self.trials_file, "Delete the line that is not JSON."):
                            trial = Trial.from_json(line)
                        yield trial, offset

    def trials(self) -> Iterator[Trial]:
        """Yields the logged trials, in the order in which they were logged."""
        return (trial for trial, _ in self.trials_from(0))

    def _parts(self) -> list[Path]:
        return [
            self.state_file,
            *self._files(),
            self.model_folder,
            self.checkpoints,
            self.trials_folder,
        ]

    def _files(self) -> list[Path]:
        """All but the state, which is replaced in place so that the folder is always a run."""
        written = [self.summary_file, self.trials_file, self.report_file, self.evidence_file]
        tables = self.path.glob(self.table_file(".*").name)
        return [*written, self.pipeline_file, self.estimators_file, *tables]

    def _checkpoint_files(self) -> list[Path]:
        return [p for p in self.checkpoints.glob("*") if re.fullmatch(r"\d+\.(npy|skops)", p.name)]

    def _trial_folders(self) -> list[Path]:
        if not self.is_run() or self.has_table():
            return []
        return [path for path in self.trials_folder.glob("*") if path.name.isdigit()]

    def _has_complete_code(self) -> bool:
        return bool(self._trial_folders()) and any(t.state == "complete" for t in self.trials())

    def _clear(self) -> None:
        for folder in self._trial_folders():
            shutil.rmtree(folder)
        self.clear_checkpoints()
        for path in self._files():
            path.unlink(missing_ok=True)

    def _move_to(self, other: RunFolder) -> None:
        other.checkpoints.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self.state_file, other.state_file)
        for path in [
            self.model_folder,
            *self._checkpoint_files(),
            *self._trial_folders(),
            *self._files(),
        ]:
            if path.exists():
                target = other.path / path.relative_to(self.path)
                target.parent.mkdir(exist_ok=True)
                path.replace(target)

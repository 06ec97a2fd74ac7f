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
from sweepwright.core.files import DRAFT_PREFIX, read_json, write_json, write_text
from sweepwright.core.results import Trial
from sweepwright.store.archive import FORMAT_VERSION, check_format


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.state_file = path / "run.json"
        self.pipeline_file = path / "pipeline.yaml"
        self.trials_file = path / "trials.jsonl"
        self.summary_file = path / "summary.json"
        self.report_file = path / "report.html"
        self.evidence_file = path / "evidence.skops"
        self.model_folder = path / "model"
        self.checkpoints = path / "checkpoints"

    @classmethod
    def open(cls, path: Path) -> "RunFolder":
        run = cls(path)
        if not run.state_file.is_file():
            raise InputError(
                f"{path} is not a run folder. Give the folder that `sweepwright tune` wrote."
            )
        check_format(run.state(), path)
        return run

    @classmethod
    def new(cls, name: str) -> "RunFolder":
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

    def refuse_if_taken(self, force: bool) -> None:
        is_run = self.state_file.exists()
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

    def begin(self, pipeline_text: str, state: dict[str, Any]) -> None:
        """Clears an earlier run, and leaves any other file in the folder alone."""
        for part in self._parts():
            shutil.rmtree(part) if part.is_dir() else part.unlink(missing_ok=True)
        write_json(self.state_file, {"format": FORMAT_VERSION, "sweepwright": __version__} | state)
        write_text(self.pipeline_file, pipeline_text)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system releases this lock however its holder ends."""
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
        return read_json(self.state_file)

    def update_state(self, **changes: Any) -> None:
        write_json(self.state_file, self.state() | changes)

    def summary(self) -> dict[str, Any] | None:
        return read_json(self.summary_file) if self.summary_file.exists() else None

    def finished_summary(self) -> dict[str, Any]:
        if (summary := self.summary()) is None:
            raise InputError(
                f"{self.path} has no model yet. Finish it with `sweepwright resume {self.path}`."
            )
        return summary

    def append(self, trial: Trial) -> None:
        with self.trials_file.open("ab") as log:
            log.write(trial.to_json().encode() + b"\n")

    def trials_from(self, offset: int) -> Iterator[tuple[Trial, int]]:
        """Each whole line past `offset`, with the offset that follows it."""
        if self.trials_file.exists():
            with self.trials_file.open("rb") as log:
                log.seek(offset)
                for line in log:
                    if line.endswith(b"\n"):
                        offset += len(line)
                        yield Trial.from_json(line), offset

    def trials(self) -> Iterator[Trial]:
        return (trial for trial, _ in self.trials_from(0))

    def _parts(self) -> list[Path]:
        files = [
            self.summary_file,
            self.trials_file,
            self.report_file,
            self.evidence_file,
            self.pipeline_file,
        ]
        return [*files, self.model_folder, self.checkpoints]

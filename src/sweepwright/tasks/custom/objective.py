"""What a function and a command have in common: a folder for each trial, its seed, its failure."""

import json
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sweepwright.core.clock import Timer
from sweepwright.core.errors import TrialError
from sweepwright.core.imports import is_users_file
from sweepwright.core.trial import Params
from sweepwright.tasks.custom.epochs import Epochs, SetupError
from sweepwright.tuning.objective import Job, JobResult

STDOUT, STDERR = "stdout.log", "stderr.log"
MOST_SHOWN_LINES = 12


class CodeError(TrialError):
    """The user's code has failed. `output` is its traceback, or the end of its standard error."""

    def __init__(self, reason: str, output: str) -> None:
        super().__init__(reason[:500])
        self.output = "\n".join(output.rstrip().splitlines()[-MOST_SHOWN_LINES:])[-2000:]


@dataclass(kw_only=True)
class CodeObjective(ABC):
    """A step is one run of the code, with the seed `first_seed` plus the step.

    Attributes
    ----------
    working_folder : where the code runs, if the worker has that folder.
    trials_folder : holds a folder for each trial. With None, as on a cluster, a trial's files
        travel back as a zip file in its artifact.
    """

    name: str
    metric: str | None
    repeats: int
    first_seed: int
    working_folder: Path
    trials_folder: Path | None = None

    @abstractmethod
    def train(self, params: Params, seed: int, folder: Path, epochs: Epochs) -> bool:
        """Runs the code, with its output in `folder`. Returns whether it ended by itself."""

    def run(self, job: Job, timer: Timer) -> JobResult:
        """Runs one repeat of one trial."""
        if self.trials_folder is not None:
            return self._run_in(self.trials_folder / str(job.trial), job, timer)
        with tempfile.TemporaryDirectory() as scratch:
            result = self._run_in(folder := Path(scratch, "trial"), job, timer)
            packed = shutil.make_archive(str(folder), "zip", folder)
            return replace(result, artifact=Path(packed).read_bytes())

    def _run_in(self, folder: Path, job: Job, timer: Timer) -> JobResult:
        params, seed = job.candidate.params, self.first_seed + job.step
        if self.repeats > 1:
            folder /= f"seed-{seed}"
        shutil.rmtree(folder, ignore_errors=True)  # what a killed run of this trial has left
        folder.mkdir(parents=True)
        (folder / "params.json").write_text(json.dumps(params, indent=2), encoding="utf-8")
        epochs = Epochs(self.metric, params, job.stop_rule, timer)
        try:
            return epochs.result(self.train(params, seed, folder, epochs))
        except SetupError as error:
            return JobResult(error=str(error), details={"is_setup_error": True})
        except CodeError as error:
            return JobResult(error=str(error), details={"output": error.output})


def place_of(frames: Sequence[tuple[str, int | None]]) -> str:
    """The file and line of the deepest frame that is the user's own, or else of the deepest."""
    if not frames:
        return ""
    file, line = ([frame for frame in frames if is_users_file(frame[0])] or frames)[-1]
    return f" ({Path(file).name}, line {line})"

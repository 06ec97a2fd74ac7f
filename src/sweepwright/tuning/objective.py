"""What is tuned: an objective, the jobs that run its steps, and how their results are scored."""

import math
import pickle
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, Protocol

import cloudpickle

from sweepwright.core.clock import Timer
from sweepwright.core.errors import TrialError
from sweepwright.core.trial import Candidate, Curve

StopRule = Callable[[Curve], bool]
"""From a job's score by epoch so far: whether to prune its trial. It runs in the worker."""


@dataclass(frozen=True)
class Job:
    """One step of one trial, to be done in `seconds`.

    A `paced` job may change its hyperparameters to fit in. `rounds` fixes the length of an
    iterative fit that has nothing to stop on. `cores` is how many it has to itself.
    """

    trial: int
    candidate: Candidate
    step: int
    seconds: float = math.inf
    paced: bool = False
    rounds: int | None = None
    stop_rule: StopRule | None = None
    cores: int = 1

    @property
    def key(self) -> JobKey:
        """Its trial and its step."""
        return self.trial, self.step


@dataclass(frozen=True)
class JobResult:
    """`output` is what gets scored. `artifact` travels pickled, and is opened only if it matters.

    `cost` is what using the artifact takes, in any unit. `adapted` has each hyperparameter that
    pacing may change, as it was asked for and as it was used. A job that runs in epochs gives its
    `curve`, and `is_pruned` if its stop rule ended it.
    """

    output: Any = None
    artifact: Any = None
    cost: float = 0.0
    seconds: float = 0.0
    rounds: int | None = None
    details: dict[str, Any] = field(default_factory=dict)
    adapted: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    cut_short: bool = False
    error: str | None = None
    curve: Curve = field(default_factory=list)
    is_pruned: bool = False

    def opened_artifact(self) -> Any:
        """The artifact as the objective returned it."""
        return pickle.loads(self.artifact) if isinstance(self.artifact, bytes) else self.artifact


JobKey = tuple[int, int]
JobResults = dict[JobKey, JobResult]


class Objective(Protocol):
    """The work of a sweep, with its data. It is sent to each worker once.

    It may have `is_light(job)`, which allows that job in the main process, unkillable.
    """

    def run(self, job: Job, timer: Timer) -> JobResult:
        """Does one step, and stops early if it can when `timer` expires."""


@dataclass
class Scoring:
    """Scores the outputs of an objective's `steps`, by default as their mean. No worker sees it."""

    metric_name: str
    higher_is_better: bool
    steps: int

    def score(self, outputs: list[Any], first_step: int = 0) -> float:
        """The score of consecutive steps."""
        return fmean(outputs)

    def details(self, by_step: list[dict[str, Any]]) -> dict[str, Any]:
        """What the trial keeps of its steps' details."""
        return by_step[0]

    def as_loss(self, score: float) -> float:
        """The score, turned so that lower is better."""
        return -score if self.higher_is_better else score


def run_job(objective: Objective, job: Job) -> JobResult:
    """Never raises: a job that fails costs its trial and nothing else."""
    timer = Timer(job.seconds)
    try:
        with warnings.catch_warnings(action="ignore"):
            result = objective.run(job, timer)
        return replace(result, artifact=cloudpickle.dumps(result.artifact), seconds=timer.elapsed)
    except TrialError as error:
        reason = str(error)
    except MemoryError:
        reason = "ran out of memory"
    except (Exception, SystemExit) as error:
        reason = f"{type(error).__name__}: {error}"[:500]
    return JobResult(error=reason, seconds=timer.elapsed)

"""The unit of work, and the problem that a worker runs it on."""

import math
import pickle
import warnings
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import cloudpickle

from sweepwright.core.arrays import Array
from sweepwright.core.clock import Clock
from sweepwright.core.errors import TrialError
from sweepwright.core.results import Candidate

ALL_ROWS = -1


@dataclass(frozen=True)
class Unit:
    """One candidate on one fold, or on `ALL_ROWS`, to be done in `seconds`. See `FitRequest`."""

    trial: int
    candidate: Candidate
    fold: int
    seconds: float = math.inf
    paced: bool = False
    rounds: int | None = None

    @property
    def key(self) -> tuple[int, int]:
        return self.trial, self.fold


@dataclass(frozen=True)
class Outcome:
    """`model` travels pickled, and is opened only if it turns out to matter."""

    predictions: Array | None = None
    model: Any = None
    cost: float = 0.0
    seconds: float = 0.0
    rounds: int | None = None
    details: dict[str, Any] = field(default_factory=dict)
    cut_short: bool = False
    error: str | None = None

    def opened_model(self) -> Any:
        return pickle.loads(self.model) if isinstance(self.model, bytes) else self.model


class Problem(Protocol):
    """The data and its folds. It is sent to each worker once."""

    def evaluate(self, unit: Unit, clock: Clock) -> Outcome: ...


def run_unit(problem: Problem, unit: Unit) -> Outcome:
    """Never raises: a fit that fails costs its trial and nothing else."""
    clock = Clock(unit.seconds)
    try:
        with warnings.catch_warnings(action="ignore"):
            outcome = problem.evaluate(unit, clock)
        return replace(outcome, model=cloudpickle.dumps(outcome.model), seconds=clock.elapsed)
    except TrialError as error:
        reason = str(error)
    except MemoryError:
        reason = "ran out of memory"
    except (Exception, SystemExit) as error:
        reason = f"{type(error).__name__}: {error}"[:500]
    return Outcome(error=reason, seconds=clock.elapsed)

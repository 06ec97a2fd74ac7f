"""What chooses a sweep's trials."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

from sweepwright.core.trial import Candidate, Trial
from sweepwright.tuning.budget import Allowance


@dataclass(frozen=True)
class Proposal:
    """A candidate, and the `seconds` for all of its steps. A `paced` trial may adapt to them.

    One whose jobs `stop_in_time` is worth waiting for. One whose remaining steps would take less
    than `spared_seconds` is not pruned.
    """

    candidate: Candidate
    seconds: float = math.inf
    paced: bool = False
    stop_in_time: bool = False
    spared_seconds: float = 0.0


class Sampler(ABC):
    """Proposes trials. One with a `size` has a fixed list of that many, and learns nothing."""

    size: int | None = None

    @abstractmethod
    def propose(self, number: int, allowance: Allowance | None) -> Proposal | None:
        """The trial of that number, or None if there is nothing left to try.

        There is an `allowance` only when time alone ends the sweep.
        """

    def skips(self, number: int) -> bool:
        """Whether no trial gets that number."""
        return False

    def tell(self, trial: Trial) -> None:  # noqa: B027
        """Hears of a finished trial, which may be one from before a resume."""


class GridSampler(Sampler):
    """Runs each of the `candidates` once, in order."""

    def __init__(self, candidates: Iterable[Candidate]) -> None:
        self._candidates = list(candidates)
        self.size = len(self._candidates)

    def propose(self, number: int, allowance: Allowance | None) -> Proposal | None:
        """The candidate at that position."""
        return Proposal(self._candidates[number]) if number < len(self._candidates) else None

"""Decides which candidate each trial runs."""

import json
import math
from collections import Counter
from dataclasses import dataclass, replace
from importlib import resources
from typing import TYPE_CHECKING

import numpy as np

from sweepwright.core.results import Candidate, Trial
from sweepwright.ensemble.library import ModelLibrary
from sweepwright.metrics.builtin import Metric
from sweepwright.search.spaces import FamilySpace

if TYPE_CHECKING:
    from sweepwright.search.sampler import Sampler

# Beside its weight in the ensemble, the share of attention that a family gets anyway.
BASE_SHARE = 0.1
UNTRIED_SHARE = 0.5
STARTS_IN_ORDER = 4
RETRIES = 20
SAMPLE_GROWTH = 4
# Of all the cores' time: what a trial may take, and what one of the leading family may.
TRIAL_SHARE = 0.16
LEADER_SHARE = 0.4
# A quick portfolio entry runs to its end however weak, since the stacker may have use for it.
SPARED_SHARE = 0.04


@dataclass(frozen=True)
class Pace:
    """A timed sweep's seconds: in all on all cores, and left on one."""

    total: float
    left: float


@dataclass(frozen=True)
class Proposal:
    """`seconds` covers all folds. A `paced` trial may adapt its settings to them.

    A trial whose remaining folds would take less than `spared_seconds` is not pruned.
    """

    candidate: Candidate
    seconds: float = math.inf
    paced: bool = False
    spared_seconds: float = 0.0


def read_portfolio() -> list[Candidate]:
    text = (
        resources.files("sweepwright.search").joinpath("portfolio.json").read_text(encoding="utf-8")
    )
    return [Candidate(**entry) for entry in json.loads(text)]


class Planner:
    """Starting points first, then sampling. A large table starts on `first_rows` rows."""

    def __init__(
        self,
        spaces: dict[str, FamilySpace],
        method: str,
        seed: int,
        metric: Metric,
        starts: list[Candidate],
        rows: int,
        first_rows: float = math.inf,
    ) -> None:
        self.spaces, self._method, self._seed, self._metric = spaces, method, seed, metric
        self._rows, self._first_rows = rows, first_rows
        self.grid = (
            [c for space in spaces.values() for c in space.grid()] if method == "grid" else None
        )
        self._starts = self._starting_points(starts) if method == "bayes" else []
        self.start_count = len(self._starts)
        self._samplers: dict[str, Sampler] = {}
        self._untold: list[Trial] = []
        self._proposed: set[int] = set()
        self._counts: Counter[str] = Counter()
        self._finished: Counter[str] = Counter()
        self._seconds: dict[str, float] = dict.fromkeys(spaces, 0.0)
        self._quickest: dict[str, float] = {}

    def remember(self, candidate: Candidate) -> None:
        self._proposed |= {hash(candidate.key), hash(replace(candidate, rows=0).key)}
        self._counts[candidate.algorithm] += 1

    def note(self, trial: Trial) -> None:
        name = trial.candidate.algorithm
        self._finished[name] += 1
        self._seconds[name] += trial.seconds
        if trial.state == "complete":
            self._quickest[name] = min(trial.seconds, self._quickest.get(name, math.inf))
        if self._method == "bayes":
            self._untold.append(trial)

    def propose(
        self, number: int, library: ModelLibrary, pace: Pace | None, may_repeat: bool
    ) -> Proposal | None:
        if self.grid is not None:
            return Proposal(self.grid[number]) if number < len(self.grid) else None
        shares = self._shares(library)
        proposal = self._promotion(library, pace) if pace and self._method == "bayes" else None
        if proposal is None:
            names = [
                n
                for n in self.spaces
                if may_repeat or self._counts[n] < self.spaces[n].size or self._is_unstarted(n)
            ]
            if pace:  # a family that cannot finish would only waste the last seconds
                names = [
                    n
                    for n in names
                    if min(self._quickest.get(n, 0) / 2, 0.02 * pace.total) < pace.left
                ]
            if not names:
                return None
            candidate = self._next_start(names, shares) or self._sampled(
                number, names, shares, pace
            )
            proposal = self._timed(candidate, shares, pace)
        if number < library.starts:
            spared = SPARED_SHARE * pace.total if pace else math.inf
            proposal = replace(proposal, spared_seconds=spared)
        self.remember(proposal.candidate)
        return proposal

    def _starting_points(self, starts: list[Candidate]) -> list[Candidate]:
        built_in = {name: space for name, space in self.spaces.items() if space.is_built_in}
        listed = [start for start in starts if start.algorithm in built_in]
        plain = [Candidate(name) for name in built_in if all(s.algorithm != name for s in listed)]
        fitted = (
            built_in[c.algorithm].starting_from(c) for c in [*listed[:1], *plain, *listed[1:]]
        )
        return list({candidate.key: candidate for candidate in fitted}.values())

    def _waiting_starts(self) -> list[Candidate]:
        self._starts = [
            c for c in self._starts if hash(replace(c, rows=0).key) not in self._proposed
        ]
        return self._starts

    def _is_unstarted(self, name: str) -> bool:
        return any(start.algorithm == name for start in self._waiting_starts())

    def _shares(self, library: ModelLibrary) -> dict[str, float]:
        shares = {
            name: BASE_SHARE if self._finished[name] else UNTRIED_SHARE for name in self.spaces
        }
        # A lead among the first few trials means little.
        trust = min(1.0, len(library.entries) / 4)
        for entry in library.entries:
            shares[entry.trial.candidate.algorithm] += trust * library.weights.get(
                entry.trial.number, 0
            )
        return shares

    def _next_start(self, names: list[str], shares: dict[str, float]) -> Candidate | None:
        """In order, except that a family that helps moves up the queue."""
        waiting = [start for start in self._waiting_starts() if start.algorithm in names]
        if self._counts.total() < STARTS_IN_ORDER:
            return waiting[0] if waiting else None
        indices = [(index + 2) / shares[start.algorithm] for index, start in enumerate(waiting)]
        return waiting[int(np.argmin(indices))] if waiting else None

    def _sampled(
        self, number: int, names: list[str], shares: dict[str, float], pace: Pace | None
    ) -> Candidate:
        generator = np.random.default_rng([self._seed, number])
        untried = [name for name in names if not self._counts[name]]
        if self._method == "random":
            name = untried[0] if untried else names[generator.integers(len(names))]
        else:
            name = min(
                names, key=lambda name: self._attention(name, pace is not None) / shares[name]
            )
        for retry in range(RETRIES if self._counts[name] < self.spaces[name].size else 1):
            point = self._sampler(name).ask(int(generator.integers(2**31)), at_random=retry > 1)
            candidate = self.spaces[name].candidate(point)
            if hash(replace(candidate, rows=0).key) not in self._proposed:
                break
        return candidate

    def _attention(self, name: str, by_time: bool) -> float:
        """Trials so far, running ones included; in a timed sweep, weighed by their seconds."""
        if not by_time:
            return self._counts[name]
        return self._counts[name] * (self._seconds[name] + 0.05) / max(1, self._finished[name])

    def _sampler(self, name: str) -> "Sampler":
        from sweepwright.search.sampler import Sampler  # a short sweep never needs Optuna's import

        if not self._samplers:
            self._samplers = {
                n: Sampler(s.dimensions, self._method == "bayes") for n, s in self.spaces.items()
            }
        for trial in self._untold:
            family = trial.candidate.algorithm
            loss = (
                self._metric.as_loss(trial.score)
                if trial.state == "complete" and trial.score is not None
                else None
            )
            self._samplers[family].tell(self.spaces[family].point(trial.candidate), loss)
        self._untold.clear()
        return self._samplers[name]

    def _timed(self, candidate: Candidate, shares: dict[str, float], pace: Pace | None) -> Proposal:
        space = self.spaces[candidate.algorithm]
        if pace is None or not space.is_built_in:
            return Proposal(candidate)
        sample = min(self._first_rows, space.family.first_rows)
        if sample < self._rows / 1.5:
            candidate = replace(candidate, rows=int(sample))
        share = LEADER_SHARE if shares[candidate.algorithm] > 0.7 else TRIAL_SHARE
        if self._first_rows < self._rows:
            share = TRIAL_SHARE / 4
        return Proposal(candidate, share * pace.total, paced=True)

    def _promotion(self, library: ModelLibrary, pace: Pace) -> Proposal | None:
        """Moves a promising candidate from its sample to more rows."""
        if self._finished.total() < min(4, len(self.spaces)):
            return None
        leaders = {e.trial.candidate.algorithm: e.trial for e in reversed(library.ranked)}
        for entry in library.ranked[:3]:
            trial, candidate = entry.trial, entry.trial.candidate
            if (
                not candidate.rows
                or leaders[candidate.algorithm] is not trial
                or trial.number not in library.weights
            ):
                continue
            # A family that starts small by itself takes quadratic time and cannot stop early.
            power = 2 if self.spaces[candidate.algorithm].family.first_rows < math.inf else 0.8
            affordable = candidate.rows * (0.6 * pace.left / trial.seconds) ** (1 / power)
            rows = affordable if power < 2 else min(affordable, SAMPLE_GROWTH * candidate.rows)
            marker = hash((trial.number, "promoted"))
            grown = replace(candidate, rows=None if rows > 0.7 * self._rows else int(rows))
            if rows >= 1.5 * candidate.rows and not {marker, hash(grown.key)} & self._proposed:
                self._proposed.add(marker)
                return Proposal(grown, 0.85 * pace.left, paced=True)
        return None

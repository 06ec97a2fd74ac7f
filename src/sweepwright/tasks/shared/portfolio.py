"""Chooses a table's trials: a portfolio of starting points, then a search in each family."""

import math
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from sweepwright.config.pipeline import Search
from sweepwright.config.tuned.search import PORTFOLIO, SAMPLING
from sweepwright.core.trial import Candidate, Trial
from sweepwright.ensemble.library import ModelLibrary
from sweepwright.tasks.shared.spaces import FamilySpace
from sweepwright.tuning.budget import Allowance
from sweepwright.tuning.sampler import Proposal, Sampler

if TYPE_CHECKING:
    from sweepwright.tuning.windowed import WindowedStudy


def starting_points(spaces: dict[str, FamilySpace], starts: list[Candidate]) -> list[Candidate]:
    """Those of `starts` whose family is searched in its own space, and the others' defaults."""
    built_in = {name: space for name, space in spaces.items() if space.is_built_in}
    listed = [start for start in starts if start.algorithm in built_in]
    unlisted = built_in.keys() - {start.algorithm for start in listed}
    plain = [Candidate(name) for name in built_in if name in unlisted]
    ordered = [*listed[:1], *plain, *listed[1:]]
    allowed = (built_in[start.algorithm].starting_from(start) for start in ordered)
    return list({candidate.key: candidate for candidate in allowed}.values())


@dataclass
class _Family:
    """What a family's trials have come to. `proposed` counts the running ones too."""

    proposed: int = 0
    finished: int = 0
    seconds: float = 0.0
    quickest: float | None = None
    untold: list[Trial] = field(default_factory=list)
    study: WindowedStudy | None = None

    def attention(self, by_time: bool) -> float:
        """Its trials so far; in a timed sweep, weighed by their seconds."""
        if not by_time:
            return self.proposed
        return self.proposed * (self.seconds + 0.05) / max(1, self.finished)


class PortfolioSampler(Sampler):
    """Runs the `starts`, and then samples, with more trials for the families in the ensemble.

    A table of many `rows` starts on `first_rows` of them, and its best candidates move to more.
    """

    def __init__(
        self,
        spaces: dict[str, FamilySpace],
        starts: list[Candidate],
        library: ModelLibrary,
        search: Search,
        rows: int,
        first_rows: float = math.inf,
        may_repeat: bool = False,
    ) -> None:
        self._spaces, self._starts, self._library = spaces, starts, library
        self._learns, self._seed = search.method == "bayes", search.seed
        self._rows, self._first_rows, self._may_repeat = rows, first_rows, may_repeat
        self._families = {name: _Family() for name in spaces}
        self._numbers: set[int] = set()
        self._tried: set[int] = set()
        self._tried_on_any_rows: set[int] = set()
        self._promoted: set[int] = set()

    def propose(self, number: int, allowance: Allowance | None) -> Proposal | None:
        """A promotion if one is due, else the next starting point, else a sampled one."""
        if allowance and self._has_settled(number, allowance):
            return None
        proposal = self._promotion(allowance) if allowance and self._learns else None
        if proposal is None:
            if not (names := self._worth_trying(allowance)):
                return None
            shares = self._shares()
            # What the user brought must not wait behind the whole portfolio.
            waiting = [name for name in names if number and self._is_listed_but_untried(name)]
            candidate = None if waiting else self._next_start(names, shares)
            by_time = allowance is not None
            candidate = candidate or self._sampled(number, waiting or names, shares, by_time)
            proposal = self._timed(candidate, shares, allowance)
        if number < self._library.starts:
            spared = PORTFOLIO.spared_share * allowance.total if allowance else math.inf
            proposal = replace(proposal, spared_seconds=spared)
        self._remember(number, proposal.candidate)
        return proposal

    def tell(self, trial: Trial) -> None:
        """Adds the trial to its family's account."""
        if trial.number not in self._numbers:
            self._remember(trial.number, trial.candidate)
        family = self._families[trial.candidate.algorithm]
        family.finished += 1
        family.seconds += trial.seconds
        if trial.state == "complete":
            family.quickest = min(trial.seconds, family.quickest or math.inf)
        if self._learns:
            family.untold.append(trial)

    def _remember(self, number: int, candidate: Candidate) -> None:
        self._numbers.add(number)
        self._tried.add(hash(candidate.key))
        self._tried_on_any_rows.add(_hash_without_rows(candidate))
        self._families[candidate.algorithm].proposed += 1

    def _is_new(self, candidate: Candidate) -> bool:
        return _hash_without_rows(candidate) not in self._tried_on_any_rows

    def _is_listed_but_untried(self, name: str) -> bool:
        return not (self._spaces[name].is_built_in or self._families[name].proposed)

    def _has_new_points(self, name: str) -> bool:
        return self._families[name].proposed < self._spaces[name].size

    def _has_settled(self, number: int, allowance: Allowance) -> bool:
        """Whether a default sweep that went on would only fit the folds."""
        library = self._library
        if not library.starts or number <= 2 * library.last_real_gain:
            return False
        if allowance.elapsed > PORTFOLIO.settle_seconds and number > PORTFOLIO.settle_trials:
            return True
        may_end_early = library.is_noisy and number > PORTFOLIO.settle_starts * library.starts
        return may_end_early and library.unexplained > PORTFOLIO.settle_unexplained

    def _worth_trying(self, allowance: Allowance | None) -> list[str]:
        self._starts = list(filter(self._is_new, self._starts))
        unstarted = {start.algorithm for start in self._starts}
        names = []
        for name, family in self._families.items():
            has_more = self._may_repeat or name in unstarted or self._has_new_points(name)
            if has_more and (allowance is None or self._can_finish(family, allowance)):
                names.append(name)
        return names

    @staticmethod
    def _can_finish(family: _Family, allowance: Allowance) -> bool:
        needed = min((family.quickest or 0) / 2, PORTFOLIO.last_trial_share * allowance.total)
        return needed < allowance.left

    def _shares(self) -> dict[str, float]:
        """The attention that each family deserves."""
        shares = {
            name: PORTFOLIO.base_share if family.finished else PORTFOLIO.untried_share
            for name, family in self._families.items()
        }
        trust = min(1.0, len(self._library.entries) / PORTFOLIO.trials_to_trust)
        for entry in self._library.entries:
            weight = self._library.weights.get(entry.trial.number, 0)
            shares[entry.trial.candidate.algorithm] += trust * weight
        return shares

    def _next_start(self, names: list[str], shares: dict[str, float]) -> Candidate | None:
        """In order, except that a family that helps moves up the queue."""
        waiting = [start for start in self._starts if start.algorithm in names]
        if not waiting:
            return None
        if len(self._numbers) < PORTFOLIO.trials_to_trust:
            return waiting[0]
        speeds = [shares[start.algorithm] + PORTFOLIO.queue_share for start in waiting]
        turns = [turn / speed for turn, speed in enumerate(speeds, 2)]
        return waiting[int(np.argmin(turns))]

    def _sampled(
        self, number: int, names: list[str], shares: dict[str, float], by_time: bool
    ) -> Candidate:
        generator = np.random.default_rng([self._seed, number])
        untried = [name for name in names if not self._families[name].proposed]
        if self._learns:
            name = min(names, key=lambda n: self._families[n].attention(by_time) / shares[n])
        else:
            name = untried[0] if untried else names[generator.integers(len(names))]
        study = self._study(name)
        for retry in range(SAMPLING.retries if self._has_new_points(name) else 1):
            point = study.ask(int(generator.integers(2**31)), at_random=retry > 1)
            if self._is_new(candidate := self._spaces[name].candidate(point)):
                break
        return candidate

    def _study(self, name: str) -> WindowedStudy:
        from sweepwright.tuning.windowed import WindowedStudy  # a short sweep never needs Optuna

        family, space = self._families[name], self._spaces[name]
        family.study = family.study or WindowedStudy(space.dimensions, self._learns)
        for trial in family.untold:
            score = trial.final_score
            loss = None if score is None else self._library.metric.as_loss(score)
            family.study.tell(space.point(trial.candidate), loss)
        family.untold.clear()
        return family.study

    def _timed(
        self, candidate: Candidate, shares: dict[str, float], allowance: Allowance | None
    ) -> Proposal:
        space = self._spaces[candidate.algorithm]
        if allowance is None or not space.is_built_in:
            return Proposal(candidate)
        sample = min(self._first_rows, space.family.first_rows)
        if sample < self._rows / PORTFOLIO.least_growth:
            candidate = replace(candidate, rows=int(sample))
        if self._first_rows < self._rows:
            share = PORTFOLIO.sample_share
        elif shares[candidate.algorithm] > PORTFOLIO.leading_weight:
            share = PORTFOLIO.leader_share
        else:
            share = PORTFOLIO.trial_share
        return self._paced(candidate, share * allowance.total)

    def _paced(self, candidate: Candidate, seconds: float) -> Proposal:
        return Proposal(candidate, seconds, paced=True, stop_in_time=not self._is_rigid(candidate))

    def _is_rigid(self, candidate: Candidate) -> bool:
        """A family that starts on few rows by itself takes quadratic time and cannot stop early."""
        return math.isfinite(self._spaces[candidate.algorithm].family.first_rows)

    def _promotion(self, allowance: Allowance) -> Proposal | None:
        """Moves a promising candidate from its sample to more rows."""
        finished = sum(family.finished for family in self._families.values())
        if finished < min(PORTFOLIO.trials_to_trust, len(self._spaces)):
            return None
        ranked = [entry.trial for entry in self._library.ranked]
        leaders = {trial.candidate.algorithm: trial for trial in reversed(ranked)}
        for trial in ranked[:3]:
            is_promising = (
                leaders[trial.candidate.algorithm] is trial
                and trial.number in self._library.weights
            )
            if not is_promising or trial.number in self._promoted:
                continue
            grown = self._grown(trial, allowance.left)
            if grown and hash(grown.key) not in self._tried:
                self._promoted.add(trial.number)
                return self._paced(grown, PORTFOLIO.promotion_share * allowance.left)
        return None

    def _grown(self, trial: Trial, seconds: float) -> Candidate | None:
        """The trial's candidate on as many rows as it can afford, if that is clearly more."""
        candidate = trial.candidate
        if not candidate.rows:
            return None
        longer = PORTFOLIO.promotion_plan * seconds / trial.seconds
        if self._is_rigid(candidate):
            growth = min(math.sqrt(longer), PORTFOLIO.sample_growth)
        else:
            growth = longer ** (1 / PORTFOLIO.row_power)
        if growth < PORTFOLIO.least_growth:
            return None
        rows = growth * candidate.rows
        is_nearly_all = rows > PORTFOLIO.nearly_all_rows * self._rows
        return replace(candidate, rows=None if is_nearly_all else int(rows))


def _hash_without_rows(candidate: Candidate) -> int:
    return hash(replace(candidate, rows=None).key)

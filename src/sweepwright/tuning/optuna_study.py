"""Lets any of Optuna's samplers and pruners, or one written for Optuna, drive a study."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import cloudpickle
import numpy as np
import optuna
from optuna.distributions import BaseDistribution
from optuna.pruners import BasePruner, NopPruner
from optuna.samplers import BaseSampler, RandomSampler
from optuna.study import StudyDirection
from optuna.trial import TrialState

from sweepwright.config.pipeline import Search
from sweepwright.config.tuned.search import SAMPLING
from sweepwright.core.trial import Candidate, Curve, Params, Trial
from sweepwright.tuning.budget import Allowance
from sweepwright.tuning.distributions import distribution_of, nearest_in, quietly, suggest, value_of
from sweepwright.tuning.gp.sampler import GaussianProcessSampler
from sweepwright.tuning.objective import JobResult, Scoring, StopRule
from sweepwright.tuning.parameters import Parameters
from sweepwright.tuning.pruner import Pruner, Rule, never
from sweepwright.tuning.sampler import Proposal, Sampler

_STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}


class _AskedStudy(optuna.Study):
    is_exhausted = False

    def stop(self) -> None:
        """A sampler with no more points calls this, which Optuna allows only in its own loop."""
        self.is_exhausted = True


class OptunaSampler(Sampler):
    """Mirrors the trials in a study of Optuna's, which its sampler and its pruner both read.

    No point is proposed twice, whatever the sampler says.

    Parameters
    ----------
    name : the `algorithm` of the candidates.
    parameters : the space to search. Its start is the first trial.
    scoring : gives the direction.
    sampler, pruner : Optuna's objects, used as they are.
    grid : a fixed list of points, to run in place of the sampler's.

    Examples
    --------
    >>> sampler = OptunaSampler("fit", parameters, scoring, TPESampler(), HyperbandPruner())
    >>> study = Study(scoring, sampler, OptunaPruner(sampler))
    """

    def __init__(
        self,
        name: str,
        parameters: Parameters,
        scoring: Scoring,
        sampler: BaseSampler,
        pruner: BasePruner | None = None,
        grid: list[Params] | None = None,
    ) -> None:
        self._name, self._parameters, self._grid = name, parameters, grid
        self._dimensions, self._distributions = parameters.dimensions, distributions_of(parameters)
        self.size = None if grid is None else len(grid)
        self.has_pruner = pruner is not None
        storage = optuna.storages.InMemoryStorage()
        direction = StudyDirection.MAXIMIZE if scoring.higher_is_better else StudyDirection.MINIMIZE
        with quietly():
            # Hyperband deals the trials to its brackets by the study's name.
            optuna.create_study(storage=storage, study_name=name, direction=direction)
            self._study = _AskedStudy(name, storage, sampler, pruner or NopPruner())
        self.asked: dict[int, optuna.Trial] = {}
        self._scores: dict[str, float | None] = {}
        self._every_point = parameters.points(lambda dimension: dimension.every_value())

    def propose(self, number: int, allowance: Allowance | None) -> Proposal | None:
        """The start or the grid's next point, or else the sampler's."""
        if self._study.is_exhausted:
            return None
        fixed = self._parameters.first_point() if number == 0 else None
        fixed = fixed if self._grid is None else self._grid[number]
        with quietly():
            asked, candidate = self._ask(fixed)
            repeats = 0
            while candidate.key in self._scores:
                # The sampler hears the known answer, and so may move on.
                score = self._scores[candidate.key]
                self._study.tell(asked, score, TrialState.FAIL if score is None else None)
                fixed, repeats = None, repeats + 1
                if repeats >= SAMPLING.repeated_asks and (fixed := self._new_point(number)) is None:
                    return None
                asked, candidate = self._ask(fixed)
        self.asked[number], self._scores[candidate.key] = asked, None
        return Proposal(candidate)

    def tell(self, trial: Trial) -> None:
        """Ends the trial in Optuna's study, to which one from before a resume is added first."""
        self._scores[trial.candidate.key] = trial.final_score
        with quietly():
            asked = self.asked.pop(trial.number, None) or self._ask(trial.candidate.params)[0]
            # A stop rule ran on a copy of the study, so the pruner's own notes are made again.
            steps = [(epoch - 1, value) for epoch, value in trial.curve]
            steps = steps or list(enumerate(trial.step_scores))
            if self.has_pruner:
                for step, value in steps:
                    asked.report(value, step)
                    asked.should_prune()
            elif steps and trial.state == "pruned":
                asked.report(steps[-1][1], steps[-1][0])
            self._study.tell(asked, trial.final_score, _STATES[trial.state])

    def _ask(self, fixed: Params | None) -> tuple[optuna.Trial, Candidate]:
        if fixed is not None:
            self._study.enqueue_trial(
                {name: nearest_in(self._dimensions[name], value) for name, value in fixed.items()}
            )
        asked = self._study.ask()

        def value_for(name: str) -> Any:
            return value_of(self._dimensions[name], suggest(asked, name, self._distributions[name]))

        sampled = self._parameters.point(value_for)
        return asked, Candidate(self._name, sampled if fixed is None else fixed)

    def _new_point(self, number: int) -> Params | None:
        """For when the sampler keeps repeating itself. None if every point has run."""
        random = np.random.default_rng(number)

        def draw(name: str) -> Any:
            return self._dimensions[name].draw(random)

        drawn = (self._parameters.point(draw) for _ in range(SAMPLING.retries))
        points = chain(drawn, self._every_point)
        return next((p for p in points if Candidate(self._name, p).key not in self._scores), None)


class OptunaPruner(Pruner):
    """Asks the pruner that `sampler` was given: after each epoch if `by_epoch`, else each step."""

    def __init__(self, sampler: OptunaSampler, by_epoch: bool = False) -> None:
        self._sampler, self._by_epoch = sampler, by_epoch

    def rule(self, number: int, proposal: Proposal) -> Rule:
        """Reports each step's score to Optuna."""
        asked = self._sampler.asked[number]

        def is_weak(results: list[JobResult], scores: list[float]) -> bool:
            asked.report(scores[-1], len(scores) - 1)
            return asked.should_prune()

        return never if self._by_epoch else is_weak

    def stop_rule(self, number: int, proposal: Proposal) -> StopRule | None:
        """Sends the worker a copy of Optuna's study as it is now."""
        return (
            _OptunaRule(cloudpickle.dumps(self._sampler.asked[number])) if self._by_epoch else None
        )


@dataclass
class _OptunaRule:
    packed: bytes

    @cached_property
    def _asked(self) -> optuna.Trial:
        return cloudpickle.loads(self.packed)

    def __call__(self, curve: Curve) -> bool:
        epoch, value = curve[-1]
        self._asked.report(value, epoch - 1)
        return self._asked.should_prune()


def distributions_of(parameters: Parameters) -> dict[str, BaseDistribution]:
    """The space, for Optuna."""
    return {name: distribution_of(each) for name, each in parameters.dimensions.items()}


def sampler_for(
    name: str,
    parameters: Parameters,
    scoring: Scoring,
    search: Search,
    earlier: int = 0,
    sampler: BaseSampler | None = None,
    pruner: BasePruner | None = None,
) -> OptunaSampler:
    """The sampler of the `search` method, unless the user gives one of Optuna's.

    After `earlier` trials, a random search must not draw the same points again.
    """
    if sampler is None and search.method == "bayes":
        conditions = {
            child: {
                parent: [nearest_in(parameters.dimensions[parent], value) for value in values]
                for parent, values in condition.items()
            }
            for child, condition in parameters.conditions.items()
        }
        sampler = GaussianProcessSampler(search.seed, distributions_of(parameters), conditions)
    grid = parameters.grid() if sampler is None and search.method == "grid" else None
    sampler = sampler or RandomSampler((search.seed + 1009 * earlier) % 2**31)
    return OptunaSampler(name, parameters, scoring, sampler, pruner, grid)

"""Lets any of Optuna's samplers and pruners, or one written for Optuna, drive a study."""

import optuna
from optuna.pruners import BasePruner, NopPruner
from optuna.samplers import BaseSampler
from optuna.trial import TrialState

from sweepwright.core.trial import Candidate, Trial
from sweepwright.tuning.budget import Allowance
from sweepwright.tuning.distributions import distribution_of, nearest_in, quietly, value_of
from sweepwright.tuning.objective import JobResult, Scoring
from sweepwright.tuning.pruner import Pruner, Rule
from sweepwright.tuning.sampler import Proposal, Sampler
from sweepwright.tuning.space import Space

_STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}


class OptunaSampler(Sampler):
    """Mirrors the trials in a study of Optuna's, which its sampler and its pruner both read.

    Parameters
    ----------
    name : the `algorithm` of the candidates.
    space : the dimensions to search.
    scoring : gives the direction.
    sampler, pruner : Optuna's objects, used as they are.

    Examples
    --------
    >>> sampler = OptunaSampler("fit", space, scoring, TPESampler(), HyperbandPruner())
    >>> study = Study(scoring, sampler, OptunaPruner(sampler))
    """

    def __init__(
        self,
        name: str,
        space: Space,
        scoring: Scoring,
        sampler: BaseSampler,
        pruner: BasePruner | None = None,
    ) -> None:
        self._name, self._space = name, space
        self._distributions = {key: distribution_of(dimension) for key, dimension in space.items()}
        with quietly():
            self._study = optuna.create_study(
                study_name=name,  # Hyperband deals the trials to its brackets by it
                direction="maximize" if scoring.higher_is_better else "minimize",
                sampler=sampler,
                pruner=pruner or NopPruner(),
            )
        self.asked: dict[int, optuna.Trial] = {}

    def propose(self, number: int, allowance: Allowance | None) -> Proposal:
        """Asks Optuna's study."""
        with quietly():
            self.asked[number] = asked = self._study.ask(self._distributions)
        params = {key: value_of(self._space[key], value) for key, value in asked.params.items()}
        return Proposal(Candidate(self._name, params))

    def tell(self, trial: Trial) -> None:
        """Ends the trial in Optuna's study, or adds it if it ran before a resume."""
        state = _STATES[trial.state]
        with quietly():
            if asked := self.asked.pop(trial.number, None):
                self._study.tell(asked, trial.final_score, state)
                return
            params = trial.candidate.params
            frozen = optuna.trial.create_trial(
                state=state,
                value=trial.final_score,
                params={key: nearest_in(self._space[key], params[key]) for key in self._space},
                distributions=self._distributions,
                intermediate_values=dict(enumerate(trial.step_scores)),
            )
            self._study.add_trial(frozen)


class OptunaPruner(Pruner):
    """Asks the pruner that `sampler` was given, after each step."""

    def __init__(self, sampler: OptunaSampler) -> None:
        self._sampler = sampler

    def rule(self, number: int, proposal: Proposal) -> Rule:
        """Reports each step's score to Optuna."""
        asked = self._sampler.asked[number]

        def is_weak(results: list[JobResult], scores: list[float]) -> bool:
            asked.report(scores[-1], len(scores) - 1)
            return asked.should_prune()

        return is_weak

"""Asks Optuna for the next point of a space, at a cost that does not grow with the trials."""

from collections import deque

import optuna
from optuna.trial import FrozenTrial, TrialState

from sweepwright.config.tuned.search import SAMPLING
from sweepwright.core.trial import Params
from sweepwright.tuning.distributions import distribution_of, nearest_in, quietly, value_of
from sweepwright.tuning.space import Space


class WindowedStudy:
    """A proposal depends only on its seed and on the results so far, so a resumed sweep needs no
    stored study."""

    def __init__(self, space: Space, learns: bool) -> None:
        self._space, self._learns = space, learns
        self._distributions = {
            name: distribution_of(dimension) for name, dimension in space.items()
        }
        self._best: list[FrozenTrial] = []
        self._latest: deque[FrozenTrial] = deque(maxlen=SAMPLING.latest_kept)

    def tell(self, point: Params, loss: float | None) -> None:
        """`loss` is None for a trial that was pruned or failed, which then ranks last."""
        if not self._learns:
            return
        params = {
            name: nearest_in(dimension, point.get(name)) for name, dimension in self._space.items()
        }
        state = TrialState.PRUNED if loss is None else TrialState.COMPLETE
        trial = optuna.trial.create_trial(
            state=state, value=loss, params=params, distributions=self._distributions
        )
        self._latest.append(trial)
        if loss is not None:
            self._best = sorted([*self._best, trial], key=lambda t: t.values[0])[
                : SAMPLING.best_kept
            ]

    def ask(self, seed: int, at_random: bool = False) -> Params:
        """The next point: by TPE if it `learns`, unless one is wanted `at_random`."""
        with quietly():
            if self._learns and not at_random:
                sampler = optuna.samplers.TPESampler(
                    seed=seed, n_startup_trials=SAMPLING.random_at_first, multivariate=True
                )
                study, latest = optuna.create_study(sampler=sampler), set(map(id, self._latest))
                study.add_trials([*(t for t in self._best if id(t) not in latest), *self._latest])
            else:
                study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed=seed))
            params = study.ask(self._distributions).params
        return {name: value_of(dimension, params[name]) for name, dimension in self._space.items()}

"""Asks Optuna for the next point of one family's space."""

import math
from collections import deque
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import FrozenTrial, TrialState

from sweepwright.core.space import Choice, Dimension, Params, Space

# TPE's time grows with its history, so it sees only the best and the latest trials.
BEST_KEPT = 24
LATEST_KEPT = 72
RANDOM_AT_FIRST = 6


class Sampler:
    """A proposal depends only on its seed and on the results so far, so a resumed sweep needs no
    stored study."""

    def __init__(self, space: Space, learns: bool) -> None:
        self._space, self._learns = space, learns
        self._distributions = {name: _distribution(dimension) for name, dimension in space.items()}
        self._best: list[FrozenTrial] = []
        self._latest: deque[FrozenTrial] = deque(maxlen=LATEST_KEPT)

    def tell(self, point: Params, loss: float | None) -> None:
        """`loss` is None for a trial that was pruned or failed, which then ranks last."""
        if not self._learns:
            return
        params = {
            name: _nearest(dimension, point.get(name)) for name, dimension in self._space.items()
        }
        state = TrialState.PRUNED if loss is None else TrialState.COMPLETE
        trial = optuna.trial.create_trial(
            state=state, value=loss, params=params, distributions=self._distributions
        )
        self._latest.append(trial)
        if loss is not None:
            self._best = sorted([*self._best, trial], key=lambda t: t.values[0])[:BEST_KEPT]

    def ask(self, seed: int, at_random: bool = False) -> Params:
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        try:
            if self._learns and not at_random:
                study = optuna.create_study(
                    sampler=optuna.samplers.TPESampler(
                        seed=seed, n_startup_trials=RANDOM_AT_FIRST, multivariate=True
                    )
                )
                latest = set(map(id, self._latest))
                study.add_trials([*(t for t in self._best if id(t) not in latest), *self._latest])
            else:
                study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed=seed))
            params = study.ask(self._distributions).params
        finally:
            optuna.logging.set_verbosity(verbosity)
        return {name: _value(dimension, params[name]) for name, dimension in self._space.items()}


def _distribution(dimension: Dimension) -> BaseDistribution:
    if isinstance(dimension, Choice):  # by position, since a value may be a list
        return CategoricalDistribution(range(len(dimension.values)))
    if dimension.integer:
        return IntDistribution(int(dimension.low), int(dimension.high), log=dimension.log)
    return FloatDistribution(dimension.low, dimension.high, log=dimension.log)


def _value(dimension: Dimension, sampled: Any) -> Any:
    if isinstance(dimension, Choice):
        return dimension.values[sampled]
    if dimension.integer:
        return sampled
    rounded = float(f"{sampled:.6g}")
    return rounded if rounded in dimension else sampled


def _nearest(dimension: Dimension, value: Any) -> Any:
    """A starting point may lie outside the searched space."""
    if isinstance(dimension, Choice):
        return dimension.values.index(value) if value in dimension else 0
    if not isinstance(value, int | float):
        value = (
            math.sqrt(dimension.low * dimension.high)
            if dimension.log
            else (dimension.low + dimension.high) / 2
        )
    value = min(max(value, dimension.low), dimension.high)
    return round(value) if dimension.integer else value

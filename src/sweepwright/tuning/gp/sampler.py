"""Proposes the point with the largest expected improvement."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler, TPESampler
from optuna.search_space import intersection_search_space
from optuna.trial import FrozenTrial

from sweepwright.config.tuned.search import GP
from sweepwright.core.arrays import Array
from sweepwright.core.machine import one_thread
from sweepwright.core.trial import Params
from sweepwright.tuning.gp.cube import Conditions, Cube
from sweepwright.tuning.gp.process import GaussianProcess, log_expected_improvement

Distributions = dict[str, BaseDistribution]


class GaussianProcessSampler(BaseSampler):
    """An Optuna sampler for one objective, on NumPy and SciPy alone.

    Failed trials count as the worst, a diverged one cannot flatten the rest, running ones are kept
    at a distance, and no point is proposed twice. A proposal sees a bounded number of trials.
    While there are fewer trials than ranges, which only a very wide space has, TPE proposes.

    Parameters
    ----------
    seed : with the trial's number, it decides each proposal.
    space : Optuna's distributions. By default, those that all finished trials share.
    conditions : for a parameter, the values that earlier ones must have for it to be used.

    Examples
    --------
    >>> study = optuna.create_study(sampler=GaussianProcessSampler(seed=0))
    """

    def __init__(
        self,
        seed: int = 0,
        space: Distributions | None = None,
        conditions: Conditions | None = None,
    ) -> None:
        self._seed, self._stated_space, self._conditions = seed, space, conditions or {}
        self._tpe = TPESampler(seed=seed)
        self._space: Distributions = {}
        self._points: dict[int, Array] = {}
        self._settings: Array | None = None

    def infer_relative_search_space(self, study: optuna.Study, trial: FrozenTrial) -> Distributions:
        """The parameters that have more than one value."""
        space = self._stated_space or intersection_search_space(study.get_trials(False), True)
        return {name: each for name, each in space.items() if not each.single()}

    def sample_independent(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        """A parameter outside that space is left to TPE."""
        return self._tpe.sample_independent(study, trial, param_name, param_distribution)

    def sample_relative(
        self, study: optuna.Study, trial: FrozenTrial, search_space: Distributions
    ) -> Params:
        """The next point."""
        if not search_space:
            return {}
        if search_space != self._space:
            self._space, self._points, self._settings = search_space, {}, None
        cube = Cube(search_space, self._conditions)
        generator = np.random.default_rng([self._seed, trial.number])
        others = [t for t in study.get_trials(False) if t.number != trial.number and t.params]
        points = np.array([self._point(cube, other) for other in others])
        points = points.reshape(len(others), len(cube.axes))
        sign = -1 if study.direction == optuna.study.StudyDirection.MAXIMIZE else 1
        losses = np.array([np.inf if t.value is None else sign * t.value for t in others])
        is_running = np.array([not other.state.is_finished() for other in others], bool)
        at_first = min(GP.most_at_first, max(GP.least_at_first, len(cube.axes) + 1))
        if len(others) < at_first or len(np.unique(losses[~is_running])) < 2:
            return cube.params(_spread_out(cube, points, generator))
        ranges = sum(axis.values is None for axis in cube.axes.values())
        if len(others) < min(ranges, GP.most_trials):  # too few for a length scale each
            shared = self._tpe.infer_relative_search_space(study, trial)
            return self._tpe.sample_relative(study, trial, shared)
        with one_thread():
            value_of = self._acquisition(
                cube,
                points[~is_running],
                losses[~is_running],
                points[is_running],
                generator,
                trial.number % 2 == 0,
            )
            leaders = points[np.argsort(losses, kind="stable")[: GP.leaders]]
            return cube.params(_maximised(value_of, cube, leaders, points, generator))

    def _point(self, cube: Cube, trial: FrozenTrial) -> Array:
        if trial.number not in self._points:
            self._points[trial.number] = cube.point(trial.params)
        return self._points[trial.number]

    def _acquisition(
        self,
        cube: Cube,
        points: Array,
        losses: Array,
        running: Array,
        generator: np.random.Generator,
        counts_noise: bool,
    ) -> Callable[[Array], Array]:
        """Counting the noise tries again near the best trial, which pays on a rough loss. Alone,
        that would never leave it, so every second trial goes by the smooth part instead."""
        chosen = _window(losses, generator)
        inputs, y = cube.inputs(points[chosen]), _warped(losses[chosen])
        process = GaussianProcess.fit(inputs, y, cube.axis_of_input, self._settings)
        self._settings = process.settings
        best = y.min() if counts_noise else process.predict(inputs)[0].min()
        noise = math.sqrt(process.noise) if counts_noise else 0.0
        if len(running):
            # A running trial is believed to give what is expected, but to be no improvement.
            pending = cube.inputs(running[-GP.most_trials :])
            believed = np.maximum(process.predict(pending)[0], best)
            inputs, y = np.vstack([inputs, pending]), np.r_[y, believed]
            process = GaussianProcess(inputs, y, cube.axis_of_input, process.settings)

        def value_of(points: Array) -> Array:
            mean, deviation = process.predict(cube.inputs(points))
            return log_expected_improvement(mean, np.hypot(deviation, noise), best)

        return value_of


def _spread_out(cube: Cube, points: Array, generator: np.random.Generator) -> Array:
    """Of a few random points, the one that is furthest from those so far."""
    candidates = cube.snapped(generator.random((GP.spread_candidates, len(cube.axes))))
    if not len(points):
        return candidates[0]
    distances = np.abs(candidates[:, None] - points).sum(axis=2)
    return candidates[distances.min(axis=1).argmax()]


def _window(losses: Array, generator: np.random.Generator) -> Array:
    """The trials to fit: the best, the latest, and a sample of the rest."""
    if len(losses) <= GP.most_trials:
        return np.arange(len(losses))
    priority = generator.random(len(losses))
    priority[-GP.most_trials // 4 :] = -1
    priority[np.argsort(losses, kind="stable")[: GP.most_trials // 3]] = -2
    return np.argsort(priority, kind="stable")[: GP.most_trials]


def _warped(losses: Array) -> Array:
    """Standard scores of a logarithm, which spreads the good trials out and packs the bad ones."""
    finite = losses[np.isfinite(losses)]
    best = finite.min()
    excess = np.clip(losses, best, finite.max()) - best
    usual = np.median(excess[excess > 0]) if excess.any() else 1.0
    logs = np.log(np.minimum(excess / usual, GP.most_excess) + GP.warp_offset)
    logs[losses == np.inf] = max(logs.max(), np.log(1 + GP.warp_offset))
    return (logs - logs.mean()) / (logs.std() or 1.0)


def _maximised(
    value_of: Callable[[Array], Array],
    cube: Cube,
    leaders: Array,
    tried: Array,
    generator: np.random.Generator,
) -> Array:
    """Searches all over and around the `leaders`, and then ever closer to the best candidates."""
    seen = {point.tobytes() for point in tried.round(9)}
    kept = cube.snapped(generator.random((GP.candidates, len(cube.axes))))
    centres = leaders
    for reach in GP.reaches:
        around = centres[generator.integers(len(centres), size=GP.candidates)]
        reaches = reach * generator.lognormal(0, 0.7, (GP.candidates, 1))
        candidates = np.vstack([kept, cube.near(around, reaches, generator)])
        distinct = {key.tobytes(): index for index, key in enumerate(candidates.round(9))}
        if new := [index for key, index in distinct.items() if key not in seen]:
            candidates = candidates[new]
        kept = centres = candidates[np.argsort(-value_of(candidates))[: GP.leaders]]
    return kept[0]

"""Prunes between epochs, by where a learning curve is heading and not by where it is.

A median rule stops a low learning rate, which starts behind and may end ahead. Here a trial goes on
for as long as its own trend could still carry it past the best.
"""

import math
from dataclasses import dataclass

import numpy as np

from sweepwright.config.tuned.search import CURVES
from sweepwright.core.arrays import Array
from sweepwright.core.trial import Curve, Trial
from sweepwright.tuning.objective import Scoring, StopRule
from sweepwright.tuning.pruner import Pruner
from sweepwright.tuning.sampler import Proposal


class CurvePruner(Pruner):
    """Stops a trial that is behind the best ones, and is not on course to catch up with them."""

    def __init__(self, scoring: Scoring) -> None:
        self._sign = scoring.as_loss(1.0)
        self._leaders: list[Array] = []
        self._complete = self._longest = 0
        self._length_names: set[str] | None = None

    def tell(self, trial: Trial) -> None:
        """Keeps the best complete curves, and learns which parameter is the number of epochs."""
        if trial.state != "complete" or trial.reason or not trial.curve:
            return
        curve, length = _as_losses(trial.curve, self._sign), trial.curve[-1][0]
        self._leaders = sorted([*self._leaders, curve], key=lambda c: c[1, -1])[: CURVES.leaders]
        self._complete, self._longest = self._complete + 1, max(self._longest, length)
        names = {name for name, value in trial.candidate.params.items() if value == length}
        self._length_names = names if self._length_names is None else names & self._length_names

    def stop_rule(self, number: int, proposal: Proposal) -> StopRule | None:
        """Compares with the trials that are known now."""
        if self._complete < CURVES.least_complete:
            return None
        params = proposal.candidate.params
        stated = (params[name] for name in self._length_names or () if name in params)
        return _CatchUpRule(self._sign, self._leaders, max(stated, default=self._longest))


@dataclass(frozen=True)
class _CatchUpRule:
    sign: float
    leaders: list[Array]
    last_epoch: int

    def __call__(self, curve: Curve) -> bool:
        epoch = curve[-1][0]
        if len(curve) < CURVES.least_epochs or epoch >= self.last_epoch:
            return False
        epochs, losses = _as_losses(curve, self.sign)
        lowest, target = np.minimum.accumulate(losses), self.leaders[0][1, -1]
        # A leader's late gain, such as from a drop in its rate, is open to those level with it.
        if lowest[-1] <= max(np.interp(epoch, *leader) for leader in self.leaders):
            return False
        to_go = lowest[-1] - target
        is_dormant = np.ptp(losses) < 0.01 * to_go
        if is_dormant and epoch < CURVES.dormant_share * self.last_epoch:
            return False
        on_course = _gain_to_come(epochs, lowest, self.last_epoch)
        return to_go > CURVES.optimism * on_course + CURVES.noise_allowance * _noise(losses)


def _as_losses(curve: Curve, sign: float) -> Array:
    """A row of epochs, and a row of values in which lower is better."""
    return (np.array(curve, float) * [1, sign]).T


def _gain_to_come(epochs: Array, losses: Array, last_epoch: int) -> float:
    """Carries the curve on as a power of the epoch, fitted to its gains over two equal ratios."""
    now = epochs[-1]
    ratio = math.sqrt(now / max(epochs[0], now / 4))
    first, second, third = np.interp([now / ratio**2, now / ratio, now], epochs, losses)
    earlier, recent = first - second, second - third
    if recent <= 0:
        return 0.0
    power = math.log(recent / earlier, ratio) if earlier > 0 else 1.0
    power = float(np.clip(power, *CURVES.powers)) or 1e-6
    return recent * ((last_epoch / now) ** power - 1) / (1 - ratio**-power)


def _noise(losses: Array) -> float:
    """The size of the recent rises, which a smooth descent has none of."""
    rises = np.diff(losses[len(losses) // 2 - 1 :]).clip(min=0)
    return float(np.sqrt(np.mean(rises**2)))

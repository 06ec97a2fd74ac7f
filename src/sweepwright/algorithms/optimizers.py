"""Update rules and learning-rate schedules for gradient descent."""

import math
from collections.abc import Callable

import numpy as np

from sweepwright.algorithms.backprop import Network
from sweepwright.config.tuned.training import TRAINING
from sweepwright.core.trial import Params

# From the share of training that is done to the share of the learning rate to use.
SCHEDULES: dict[str, Callable[[float], float]] = {
    "constant": lambda done: 1.0,
    "cosine": lambda done: (
        min(1, 0.1 + done / TRAINING.warm_up) * (1 + math.cos(math.pi * done)) / 2
    ),
    "linear": lambda done: 1 - done,
    "exponential": lambda done: 0.01**done,
}


class Momentum:
    """Gradient descent with momentum and decoupled weight decay."""

    def __init__(self, network: Network, params: Params) -> None:
        self._network = network
        self._momentum = params["momentum"]
        self._decay = params["weight_decay"]
        self._velocity = np.zeros_like(network.params)

    def step(self, rate: float) -> None:
        """Adds the network's gradient to the velocity, and moves against that at this rate."""
        self._velocity *= self._momentum
        self._velocity += self._network.gradient
        self._descend(self._velocity * rate, rate)

    def _descend(self, change: np.ndarray, rate: float) -> None:
        if self._decay:
            self._network.params[: self._network.weight_count] *= max(0, 1 - rate * self._decay)
        self._network.params -= change


class AdamW(Momentum):
    """Adam with decoupled weight decay.

    Both averages are kept unscaled, which saves two passes over the parameters.
    """

    SQUARE_DECAY = 0.98

    def __init__(self, network: Network, params: Params) -> None:
        super().__init__(network, params)
        self._squares = np.zeros_like(network.params)
        self._steps = 0

    def step(self, rate: float) -> None:
        """Makes one update at this learning rate. Overwrites the network's gradient."""
        self._steps += 1
        work = self._network.gradient
        work += 1e-12  # a dead unit's averages would decay into denormals, which are slow
        self._velocity *= self._momentum
        self._velocity += work
        work *= work
        self._squares *= self.SQUARE_DECAY
        self._squares += work
        np.sqrt(self._squares, out=work)
        work += 1e-7
        np.divide(self._velocity, work, out=work)
        first = (1 - self._momentum) / (1 - self._momentum**self._steps)
        second = (1 - self.SQUARE_DECAY) / (1 - self.SQUARE_DECAY**self._steps)
        work *= rate * first / math.sqrt(second)
        self._descend(work, rate)


OPTIMIZERS = {"momentum": Momentum, "adamw": AdamW}

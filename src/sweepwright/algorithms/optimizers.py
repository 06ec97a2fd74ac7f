"""Update rules and learning-rate schedules for gradient descent."""

import math
from collections.abc import Callable

import numpy as np

from sweepwright.algorithms.backprop import Network
from sweepwright.config.tuned.training import TRAINING
from sweepwright.core.arrays import Array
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

    # An optimizer whose steps cost more takes fewer and larger batches.
    BATCH_FACTOR = 1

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


class Soap(AdamW):
    """AdamW along the principal axes of each hidden layer's gradients (Vyas and others, 2024).

    Inputs that go together then no longer slow it down. Only the side of the inputs is turned,
    which is as good as both sides in less time.
    """

    BATCH_FACTOR = 2

    def __init__(self, network: Network, params: Params) -> None:
        super().__init__(network, params)
        pairs = zip(network.hidden(network.gradient), network.hidden(self._velocity), strict=True)
        self._layers = [_Axes(g, v) for g, v in pairs if len(g) <= TRAINING.most_turned_inputs]
        self._next_turn = 0

    def step(self, rate: float) -> None:
        """Makes one update at this learning rate. Overwrites the network's gradient."""
        steps, is_due = self._steps, self._steps >= self._next_turn
        if is_due:  # often at first, when the axes move most
            self._next_turn = steps + min(TRAINING.steps_between_turns, 2 + steps // 2)
        for layer in self._layers:
            if is_due or steps % TRAINING.steps_between_averages == 0:
                layer.observe()
            if is_due:
                layer.turn()
            layer.gradient[:] = layer.axes.T @ layer.gradient
        super().step(rate)

    def _descend(self, change: np.ndarray, rate: float) -> None:
        for layer in self._layers:  # `change` has taken the gradient's place
            layer.gradient[:] = layer.axes @ layer.gradient
        super()._descend(change, rate)


class _Axes:
    """The principal axes of one layer's `gradient`, along which its `velocity` is kept."""

    def __init__(self, gradient: Array, velocity: Array) -> None:
        self.gradient, self._velocity = gradient, velocity
        self.axes = np.eye(len(gradient), dtype=gradient.dtype)
        self._covariance = np.zeros_like(self.axes)

    def observe(self) -> None:
        self._covariance *= 0.9
        self._covariance += self.gradient @ self.gradient.T

    def turn(self) -> None:
        floor = 1e-14 * np.eye(len(self.axes), dtype=self.axes.dtype)
        axes = np.linalg.eigh(self._covariance + floor)[1]
        self._velocity[:] = axes.T @ (self.axes @ self._velocity)
        self.axes = axes


OPTIMIZERS = {"momentum": Momentum, "adamw": AdamW, "soap": Soap}

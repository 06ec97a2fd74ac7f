"""The gradient-descent trainer behind `gradient_descent` and `neural_net`."""

import math

import numpy as np

from sweepwright.algorithms.backprop import Network
from sweepwright.algorithms.base import EarlyStopping, Fit, FitRequest
from sweepwright.algorithms.optimizers import OPTIMIZERS, SCHEDULES
from sweepwright.config.tuned.training import TRAINING
from sweepwright.core.arrays import Array, take
from sweepwright.core.clock import Timer
from sweepwright.core.errors import TrialError
from sweepwright.tuning.space import COUNT, NOT_NEGATIVE, POSITIVE, Hyperparameter, Range

MOST_PATH_CELLS = 200_000
SHARED_HYPERPARAMETERS = {
    "momentum": Hyperparameter(0.9, Range(0, 0.999)),
    "min_improvement": Hyperparameter(0.0, NOT_NEGATIVE),
    "max_seconds": Hyperparameter(None, POSITIVE, words=(None,)),
}


def patience_hyperparameter(default: int | str) -> Hyperparameter:
    """The `patience` setting: how many epochs may pass without improvement, or "auto"."""
    return Hyperparameter(default, COUNT, words=("auto",))


class Descent:
    """Trains a network by gradient descent.

    With `keeps_best`, the result is the running average of the weights at the epoch that validated
    best; without, it is the last weights.
    """

    def __init__(
        self, network: Network, params: dict, request: FitRequest, keeps_best: bool
    ) -> None:
        self._network = network
        self._params = params
        self._request = request
        self._keeps_best = keeps_best
        self._generator = np.random.default_rng(request.seed + 1)
        self._optimizer = OPTIMIZERS[params["optimizer"]](network, params)
        rows = len(request.train.y)
        batch_size = _batch_size(params["batch_size"], rows, self._optimizer.BATCH_FACTOR)
        self._batches = max(1, rows // batch_size)
        self._planned_steps = params["epochs"] * self._batches
        self._steps = 0
        self._timer = Timer(min(request.timer.left, params["max_seconds"] or math.inf))
        self._y = request.train.y if request.classes > 2 else request.train.y.astype(np.float32)
        weight = request.train.weight
        self._weight = None if weight is None else weight.astype(np.float32)
        network.biases[-1][:] = _untrained_scores(request)
        self._average = network.params.copy()
        self._ceiling = TRAINING.diverged * max(1.0, math.log(max(request.classes, 1)))

    def run(self) -> Fit:
        """Trains until the epochs, the patience or the time run out.

        Raises `TrialError` if the loss diverges.
        """
        network, params, request = self._network, self._params, self._request
        stopping = EarlyStopping(request) if request.valid else None
        patience = params["patience"]
        if patience == "auto":
            patience = max(8, params["epochs"] // 4)
        best, path = None, []
        losses: list[float] = []
        epochs = request.rounds if self._keeps_best and request.rounds else params["epochs"]
        for epoch in range(1, epochs + 1):
            with np.errstate(all="ignore"):
                losses.append(self._epoch())
            model = network.model(self._average if self._keeps_best else network.params)
            if not self._keeps_best and epochs * network.params.size <= MOST_PATH_CELLS:
                path.append((epoch, np.vstack([model.weights[0], model.biases[0]])))
            if stopping and request.valid:
                predictions = model.predict(request.valid.x)
                if stopping.improved(epoch, predictions):
                    best = model
            is_stale = self._keeps_best and stopping and epoch - stopping.round >= patience
            if is_stale or self._timer.expired:
                break
            if _has_settled(losses, params["min_improvement"], patience):
                break
        if not self._keeps_best and losses[-1] > 2 * losses[0] + 1:
            raise TrialError("learning rate too high")
        curves = self._curves(losses, stopping)
        cut_short = request.timer.expired
        planned = len(losses) if cut_short else params["epochs"]
        adapted = {"epochs": (params["epochs"], planned)} if request.paced else {}
        if self._keeps_best and stopping:
            held_out, rounds = stopping.held_out, stopping.round
            return Fit(best or model, held_out, rounds, curves, [], cut_short, adapted)
        return Fit(model, None, len(losses), curves, path, cut_short, adapted)

    def _curves(
        self, losses: list[float], stopping: EarlyStopping | None
    ) -> dict[str, list[tuple[int, float]]]:
        scale = 1 if self._request.classes else 2  # the network reports half the squared error
        curves = {"train_loss": [(epoch, scale * loss) for epoch, loss in enumerate(losses, 1)]}
        if stopping:
            curves["validation_loss"] = stopping.curve
        return curves

    def _epoch(self) -> float:
        """One pass over the rows. Returns the mean loss of its batches."""
        network, x = self._network, self._request.train.x
        schedule, rate = SCHEDULES[self._params["schedule"]], self._params["learning_rate"]
        batches: list[Array] | list[slice] = [slice(None)]
        if self._batches > 1:
            batches = np.array_split(self._generator.permutation(len(x)), self._batches)
        losses = []
        for rows in batches:
            losses.append(network.backward(x[rows], self._y[rows], take(self._weight, rows)))
            if not (losses[-1] < 1e4 * self._ceiling):
                break
            progress = self._steps / self._planned_steps
            time_used = self._timer.elapsed / max(self._timer.seconds, 1e-9)
            if self._request.paced:
                progress = min(1, max(progress, time_used))
            self._optimizer.step(rate * schedule(progress))
            self._steps += 1
            if self._keeps_best and self._steps % TRAINING.steps_between_averages == 0:
                # The average reaches back over about a tenth of the steps so far.
                share = min(1, 10 * TRAINING.steps_between_averages / self._steps)
                self._average += (network.params - self._average) * share
            if time_used >= 1:
                break
        loss = sum(losses) / len(losses)
        if not (loss < self._ceiling and np.isfinite(network.params).all()):
            raise TrialError("learning rate too high")
        if self._steps < 10 * TRAINING.steps_between_averages:
            self._average[:] = network.params
        return loss


def _batch_size(setting: int | str, rows: int, factor: int) -> int:
    if setting == "auto":
        return factor * int(np.clip(rows // 16, 32, 256))
    return rows if isinstance(setting, str) else min(setting, rows)


def _untrained_scores(request: FitRequest) -> Array | float:
    if not request.classes:
        return 0.0
    logs = np.log(np.bincount(request.train.y, request.train.weight, request.classes) + 0.5)
    return logs[1] - logs[0] if request.classes == 2 else logs - logs.mean()


def _has_settled(losses: list[float], least: float, patience: int) -> bool:
    """Whether none of the last `patience` epochs improved on the one before them by `least`."""
    if not least or len(losses) <= patience:
        return False
    return losses[-patience - 1] - min(losses[-patience:]) < least * losses[-patience - 1]

"""What an algorithm family provides, and what a fit is given."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sweepwright.config.tuned.training import TRAINING
from sweepwright.core.arrays import Array
from sweepwright.core.clock import Timer
from sweepwright.core.trial import Params
from sweepwright.metrics.builtin import Loss, judged_values, row_losses
from sweepwright.tuning.space import Hyperparameter

TREE_STEPS = {"imputation": "none"}
SCALED_STEPS = {"encoding": "mixed", "scaling": "standard"}


@dataclass(frozen=True)
class Samples:
    """A preprocessed matrix, with its target and any row weights."""

    x: Array
    y: Array
    weight: Array | None = None


@dataclass(frozen=True)
class FitRequest:
    """The data and the limits of one fit.

    Attributes
    ----------
    train : the rows to fit. A numeric target is standardised.
    valid : the rows for early stopping. A refit has none.
    classes : the number of classes, or 0 for a numeric target.
    timer : every fit stops when it runs out.
    paced : whether the fit may also change its settings to end in time.
    rounds : for a refit, the number of rounds that its folds found best.
    cores : how many it has to itself.
    monotone : for each column, 1 or -1 if the last output may only rise or fall with it, else 0.
    """

    train: Samples
    valid: Samples | None = None
    classes: int = 0
    loss: Loss = "squared"
    seed: int = 0
    timer: Timer = field(default_factory=Timer)
    paced: bool = False
    rounds: int | None = None
    cores: int = 1
    monotone: Array | None = None

    @property
    def threads(self) -> int:
        """How many threads pay. On a small matrix, they would only wait for each other."""
        return min(self.cores, 1 + self.train.x.size // TRAINING.cells_for_a_thread)

    @property
    def outputs(self) -> int:
        """The number of scores per row. Two classes need only one."""
        return self.classes if self.classes > 2 else 1


@dataclass(frozen=True)
class Fit:
    """A fitted predictor, and what was learned about it in training.

    Attributes
    ----------
    held_out : replaces the predictor's own output for the validation rows. See `EarlyStopping`.
    rounds : the best round, or the number that were run.
    curves : learning curves by name, as pairs of round and loss.
    weight_path : a linear model's coefficients after each epoch.
    cut_short : whether the timer stopped it.
    adapted : each hyperparameter that pacing may change, as asked for and as used.
    """

    predictor: Any
    held_out: Array | None = None
    rounds: int | None = None
    curves: dict[str, list[tuple[int, float]]] = field(default_factory=dict)
    weight_path: list[tuple[int, Array]] = field(default_factory=list)
    cut_short: bool = False
    adapted: Mapping[str, tuple[float, float]] = field(default_factory=dict)


@dataclass(frozen=True)
class Family:
    """An algorithm, with its search space and the preprocessing that suits it.

    Attributes
    ----------
    hyperparameters : a grid over the built-in space takes the first two that are searched.
    steps : its default preprocessing steps.
    searched_steps : the steps that it searches, with their options.
    takes_monotone : whether its fits keep to `FitRequest.monotone`.
    first_rows : the size of the sample that a timed sweep starts it on.
    most_classes : with more, it is too slow for a default sweep.
    extra : the optional install that it needs.
    is_own : whether it is a user's own estimator, which gets its target in the data's own units.
    takes_frame : whether it gets the typed columns by name, in place of the preprocessed matrix.
    """

    name: str
    fit: Callable[[Params, Any], Fit]
    hyperparameters: dict[str, Hyperparameter]
    steps: Params = field(default_factory=dict)
    searched_steps: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    takes_missing: bool = False
    takes_weights: bool = True
    takes_monotone: bool = False
    first_rows: float = math.inf
    most_classes: float = math.inf
    extra: str | None = None
    is_own: bool = False
    takes_frame: bool = False

    def with_defaults(self, params: Params) -> Params:
        """`params`, with the default for each hyperparameter that it leaves out."""
        defaults = {name: setting.default for name, setting in self.hyperparameters.items()}
        return defaults | params


class EarlyStopping:
    """Follows the validation loss of an iterative fit, for early stopping.

    The best round is chosen on the validation rows, which flatters their predictions. So each
    row's entry in `held_out` comes from the round that was best for all the other rows.
    """

    def __init__(self, request: FitRequest) -> None:
        assert request.valid is not None
        self._valid, self._loss = request.valid, request.loss
        self.curve: list[tuple[int, float]] = []
        self.round = 0
        self.held_out: Array | None = None
        self._best = math.inf
        self._best_without = np.full(len(request.valid.y), math.inf)

    def improved(self, round_number: int, predictions: Array) -> bool:
        """Records a round's validation predictions, and tells whether it is the best so far."""
        y = self._valid.y
        losses = row_losses(self._loss, y, judged_values(self._loss, y, predictions)).astype(float)
        if self._valid.weight is not None:
            losses *= self._valid.weight
        total = float(losses.sum())
        self.curve.append((round_number, total / len(y)))
        better = total - losses < self._best_without
        if self.held_out is None:
            self.held_out = predictions.astype(np.float32)
        np.copyto(self.held_out, predictions, where=better[:, None], casting="same_kind")
        np.copyto(self._best_without, total - losses, where=better)
        if total >= self._best:
            return False
        self._best, self.round = total, round_number
        return True


def stopped_fit(predictor: Any, stopping: EarlyStopping | None, cut_short: bool) -> Fit:
    """A `Fit` with the best round, curve and held-out predictions of `stopping`, if any."""
    if stopping is None:
        return Fit(predictor, cut_short=cut_short)
    curves = {"validation_loss": stopping.curve}
    return Fit(predictor, stopping.held_out, stopping.round, curves, cut_short=cut_short)

"""The completed trials that can still matter, with their predictions and fold models."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sweepwright.config.tuned.ensemble import SELECTION
from sweepwright.core.arrays import Array, sample_rows
from sweepwright.core.trial import Trial
from sweepwright.ensemble.calibration import calibrate
from sweepwright.ensemble.selection import greedy_weights
from sweepwright.metrics.builtin import Metric
from sweepwright.metrics.scorer import Scorer
from sweepwright.models.calibration import Calibration
from sweepwright.tuning.objective import JobResult

# Predictions of trials that lost are kept too, since cross-fitting the choice needs them.
PREDICTION_BYTES = 24 * 2**20


@dataclass(eq=False)
class TrialResult:
    """`predictions` joins the folds' predictions in order. `folds` is None once it cannot win."""

    trial: Trial
    predictions: Array
    folds: list[JobResult] | None
    calibration: Calibration | None = None

    @classmethod
    def of(cls, trial: Trial, folds: Sequence[JobResult]) -> "TrialResult":
        """From the result of each of its folds."""
        predictions = np.vstack([fold.output for fold in folds])
        models = [replace(fold, output=None, details={}) for fold in folds]
        return cls(replace(trial, details={}), predictions, models)

    def calibrate(self, scorer: Scorer) -> None:
        """Fits a temperature to its probabilities, so that a timid member is not outvoted."""
        if scorer.metric.loss == "log" and self.calibration is None:
            self.calibration = calibrate(self.predictions, scorer.truth, scorer.weight)

    def calibrated(self, rows: Array | slice = slice(None)) -> Array:
        chosen = self.predictions[rows]
        return self.calibration.apply(chosen) if self.calibration else chosen

    @property
    def cost(self) -> float:
        return sum(fold.cost for fold in self.folds or [])

    @property
    def size(self) -> int:
        """Roughly the bytes of its models."""
        models = (fold.artifact for fold in self.folds or [])
        return sum(len(model) if isinstance(model, bytes) else 500_000 for model in models)


class ModelLibrary:
    """With a `scorer`, it follows the current ensemble; without, only the best trials.

    The first `starts` trials were fixed before any result was seen.
    """

    def __init__(self, metric: Metric, scorer: Scorer | None, starts: int = 0) -> None:
        self.metric, self.scorer, self.starts = metric, scorer, starts
        self.is_noisy = scorer is not None and len(scorer) < SELECTION.noisy_rows
        self.entries: list[TrialResult] = []
        self.weights: dict[int, float] = {}
        self._values: dict[int, Array] = {}
        self._members: dict[int, None] = {}
        self.last_real_gain = -1
        self._loss_to_beat = np.inf
        if scorer is not None:
            self._rows = sample_rows(len(scorer), SELECTION.most_rows)
            self.sample = scorer.take(self._rows)

    @property
    def ranked(self) -> list[TrialResult]:
        """The entries that still have their models, best first."""
        kept = (entry for entry in self.entries if entry.folds is not None)
        return sorted(kept, key=self._rank)

    @property
    def members(self) -> list[TrialResult]:
        """The trials in the current ensemble, the heaviest first."""
        members = (entry for entry in self.entries if entry.trial.number in self.weights)
        return sorted(members, key=lambda entry: -self.weights[entry.trial.number])

    def is_start(self, entry: TrialResult) -> bool:
        return entry.trial.number < self.starts

    def is_anchor(self, entry: TrialResult) -> bool:
        """A long search fits a small table's folds. So half the ensemble's weight is chosen among
        the trials that the search did not choose."""
        return self.is_noisy and self.is_start(entry)

    def values(self, entries: list[TrialResult]) -> Array:
        return np.stack([self._values[entry.trial.number] for entry in entries])

    def averaged(self, weights: dict[int, float]) -> Array:
        members = [entry for entry in self.entries if entry.trial.number in weights]
        return np.sum(
            [entry.calibrated() * weights[entry.trial.number] for entry in members], axis=0
        )

    def add(self, *entries: TrialResult) -> tuple[list[int], list[int]]:
        """Returns the trials whose models, and those whose predictions, are no longer needed."""
        self.entries += entries
        if not (ranked := self.ranked):
            return [], []
        self.weights = {ranked[0].trial.number: 1.0}
        if self.scorer is not None:
            for entry in entries:
                entry.calibrate(self.scorer)
                self._values[entry.trial.number] = self.sample.values(
                    entry.calibrated(self._rows)
                ).copy()
            weights = greedy_weights(self.sample, values := self.values(ranked))
            losses = self.sample.losses(weights @ values)
            if losses.mean() < self._loss_to_beat:
                self._loss_to_beat = losses.mean() - SELECTION.real_gain * losses.std() / np.sqrt(
                    len(losses)
                )
                self.last_real_gain = max((entry.trial.number for entry in entries), default=-1)
            self.weights = {
                e.trial.number: float(w) for e, w in zip(ranked, weights, strict=True) if w
            }
        return self._release_models(ranked), self._release_predictions()

    def _rank(self, entry: TrialResult) -> tuple[int, float, int]:
        return entry.trial.rank(self.metric.higher_is_better)

    def _release_models(self, ranked: list[TrialResult]) -> list[int]:
        recent = [n for n in self._members if n not in self.weights] + list(self.weights)
        self._members = dict.fromkeys(
            recent[-SELECTION.recent_members_kept :] if self.scorer else self.weights
        )
        family_bests = {entry.trial.candidate.algorithm: entry for entry in reversed(ranked)}
        safe = [
            *ranked[: SELECTION.best_kept],
            *family_bests.values(),
            *filter(self.is_start, ranked),
        ]
        losers = [
            e
            for e in ranked
            if e not in safe and e.trial.number not in self._members | self.weights
        ]
        for entry in losers:
            entry.folds = None
        return [entry.trial.number for entry in losers]

    def _release_predictions(self) -> list[int]:
        room = min(
            SELECTION.most_predictions, PREDICTION_BYTES // self.entries[0].predictions.nbytes
        )
        losers = [entry for entry in self.entries if entry.folds is None]
        losers.sort(key=self._rank)
        for entry in losers[room:]:
            self.entries.remove(entry)
            self._values.pop(entry.trial.number, None)
        return [entry.trial.number for entry in losers[room:]]

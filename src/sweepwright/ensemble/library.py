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
    """A complete trial, with its out-of-fold predictions and fold models.

    `predictions` joins the folds' predictions in order. `folds` is None once it cannot win.
    """

    trial: Trial
    predictions: Array
    folds: list[JobResult] | None
    calibration: Calibration | None = None

    @classmethod
    def of(cls, trial: Trial, folds: Sequence[JobResult]) -> TrialResult:
        """From the result of each of its folds."""
        predictions = np.vstack([fold.output for fold in folds])
        models = [replace(fold, output=None, details={}) for fold in folds]
        return cls(replace(trial, details={}), predictions, models)

    def calibrate(self, scorer: Scorer) -> None:
        """Fits a temperature to its probabilities, so that a timid member is not outvoted."""
        if scorer.metric.loss == "log" and self.calibration is None:
            self.calibration = calibrate(self.predictions, scorer.truth, scorer.weight)

    def calibrated(self, rows: Array | slice = slice(None)) -> Array:
        """Its predictions for these rows, with its calibration if it has one."""
        chosen = self.predictions[rows]
        return self.calibration.apply(chosen) if self.calibration else chosen

    @property
    def cost(self) -> float:
        """Roughly the microseconds that its fold models together take to predict a row."""
        return sum(fold.cost for fold in self.folds or [])

    @property
    def size(self) -> int:
        """Roughly the bytes of its models."""
        models = (fold.artifact for fold in self.folds or [])
        return sum(len(model) if isinstance(model, bytes) else 500_000 for model in models)


class ModelLibrary:
    """The complete trials that an ensemble can be chosen from.

    Parameters
    ----------
    scorer : with one, it follows the current ensemble; without, only the best trials.
    starts : how many of the first trials were fixed before any result was seen.
    """

    def __init__(self, metric: Metric, scorer: Scorer | None, starts: int = 0) -> None:
        self.metric, self.scorer, self.starts = metric, scorer, starts
        self.is_noisy = scorer is not None and (
            len(scorer) < SELECTION.noisy_rows or scorer.owners(2).max() < SELECTION.noisy_groups
        )
        self.entries: list[TrialResult] = []
        self.weights: dict[int, float] = {}
        self._values: dict[int, Array] = {}
        self._recent_members: dict[int, None] = {}  # an ordered set, oldest first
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

    @property
    def unexplained(self) -> float:
        """The share of a constant guess's loss that the current ensemble still has."""
        if self.scorer is None or not self.weights:
            return 1.0
        return self.scorer.unexplained(self.averaged(self.weights))

    def is_start(self, entry: TrialResult) -> bool:
        """Whether the trial was fixed before any result was seen."""
        return entry.trial.number < self.starts

    def is_anchor(self, entry: TrialResult) -> bool:
        """Whether the trial is a starting one, on a small table.

        A long search overfits a small table's folds. So half the ensemble's weight is chosen among
        the trials that the search did not choose.
        """
        return self.is_noisy and self.is_start(entry)

    def values(self, entries: list[TrialResult]) -> Array:
        """A row for each entry, with its calibrated `Scorer.values` on the rows of `sample`."""
        return np.stack([self._values[entry.trial.number] for entry in entries])

    def averaged(self, weights: dict[int, float]) -> Array:
        """The weighted average of calibrated predictions. `weights` is by trial number."""
        members = [entry for entry in self.entries if entry.trial.number in weights]
        weighted = [entry.calibrated() * weights[entry.trial.number] for entry in members]
        return np.sum(weighted, axis=0)

    def add(self, *entries: TrialResult) -> tuple[list[int], list[int]]:
        """Adds trials, and chooses the current ensemble anew.

        Returns the trials whose models, and those whose predictions, are no longer needed.
        """
        self.entries += entries
        ranked = self.ranked
        if not ranked:
            return [], []
        self.weights = {ranked[0].trial.number: 1.0}
        if self.scorer is not None:
            for entry in entries:
                entry.calibrate(self.scorer)
                values = self.sample.values(entry.calibrated(self._rows))
                self._values[entry.trial.number] = values.copy()
            self._update_ensemble(ranked, entries)
        return self._release_models(ranked), self._release_predictions()

    def _update_ensemble(self, ranked: list[TrialResult], added: Sequence[TrialResult]) -> None:
        """Chooses the weights, and notes whether the `added` trials gained more than noise."""
        values = self.values(ranked)
        weights = greedy_weights(self.sample, values)
        losses = self.sample.losses(weights @ values)
        if losses.mean() < self._loss_to_beat:
            least_gain = SELECTION.real_gain * losses.std() / np.sqrt(len(losses))
            self._loss_to_beat = losses.mean() - least_gain
            self.last_real_gain = max((entry.trial.number for entry in added), default=-1)
        self.weights = {
            entry.trial.number: float(weight)
            for entry, weight in zip(ranked, weights, strict=True)
            if weight
        }

    def _rank(self, entry: TrialResult) -> tuple[int, float, int]:
        return entry.trial.rank(self.metric.higher_is_better)

    def _release_models(self, ranked: list[TrialResult]) -> list[int]:
        former = [number for number in self._recent_members if number not in self.weights]
        current = list(self.weights)
        recent = (former + current)[-SELECTION.recent_members_kept :] if self.scorer else current
        self._recent_members = dict.fromkeys(recent)
        family_bests = {entry.trial.candidate.algorithm: entry for entry in reversed(ranked)}
        safe = [
            *ranked[: SELECTION.best_kept],
            *family_bests.values(),
            *filter(self.is_start, ranked),
        ]
        needed = self._recent_members | self.weights
        losers = [e for e in ranked if e not in safe and e.trial.number not in needed]
        for entry in losers:
            entry.folds = None
        return [entry.trial.number for entry in losers]

    def _release_predictions(self) -> list[int]:
        affordable = PREDICTION_BYTES // self.entries[0].predictions.nbytes
        room = min(SELECTION.most_predictions, affordable)
        losers = [entry for entry in self.entries if entry.folds is None]
        losers.sort(key=self._rank)
        for entry in losers[room:]:
            self.entries.remove(entry)
            self._values.pop(entry.trial.number, None)
        return [entry.trial.number for entry in losers[room:]]

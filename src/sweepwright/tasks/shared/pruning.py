"""Prunes a table's trials by what they would add to the ensemble."""

import numpy as np

from sweepwright.config.tuned.search import PORTFOLIO
from sweepwright.ensemble.calibration import calibrate
from sweepwright.ensemble.library import ModelLibrary
from sweepwright.tasks.shared.spaces import FamilySpace
from sweepwright.tuning.objective import JobResult, Scoring
from sweepwright.tuning.pruner import MedianPruner, Rule, is_worth_pruning, never
from sweepwright.tuning.sampler import Proposal


class EnsemblePruner(MedianPruner):
    """Stops a trial that makes the ensemble clearly worse. A weak but different one runs on.

    With no ensemble, and for hyperparameters that the user listed, the median decides.
    """

    def __init__(
        self, scoring: Scoring, library: ModelLibrary, spaces: dict[str, FamilySpace]
    ) -> None:
        super().__init__(scoring)
        self._library, self._spaces = library, spaces

    def rule(self, number: int, proposal: Proposal) -> Rule:
        """Compares with the ensemble as it is now."""
        library, scorer = self._library, self._library.scorer
        if scorer is None or not self._spaces[proposal.candidate.algorithm].is_built_in:
            return super().rule(number, proposal)
        if len(library.entries) < PORTFOLIO.least_for_a_race:
            return never
        errors = PORTFOLIO.race_errors_when_noisy if library.is_noisy else PORTFOLIO.race_errors
        average = scorer.values(library.averaged(library.weights))

        def is_weak(results: list[JobResult], scores: list[float]) -> bool:
            if not is_worth_pruning(results, self._scoring.steps, proposal):
                return False
            predictions = np.vstack([result.output for result in results])
            seen, without = scorer.take(slice(len(predictions))), average[: len(predictions)]
            if scorer.metric.loss == "log":
                predictions = calibrate(predictions, seen.truth, seen.weight).apply(predictions)
            with_it = without + PORTFOLIO.race_weight * (seen.values(predictions) - without)
            changes = seen.losses(with_it) - seen.losses(without)
            return bool(changes.mean() > errors * changes.std() / np.sqrt(len(changes)))

        return is_weak

"""How large an error to expect of a forecast."""

import numpy as np

from sweepwright.core.arrays import Array, sample_rows
from sweepwright.core.storable import storable
from sweepwright.tasks.forecasting.panel import Panel
from sweepwright.tasks.forecasting.ridge import quantile_regression
from sweepwright.tasks.forecasting.tables import interpolated, lagged, mean_of

# What is expected of the powers before any back-test, in the order of `_terms`, and how firmly.
PRIOR, PRECISIONS = (0, 0.3, 0.5, 0, 0.6, 0.4), (0.01, 6, 4, 6, 2, 2)
MOST_POINTS = 40_000


def movements(panel: Panel, season: int) -> Array:
    """For each series: its recent magnitude, and its mean step recently and in the long run."""
    window = max(2 * season, 12)
    filled = interpolated(panel.values)[:, -max(8 * window, 200) :]
    level = mean_of(np.abs(filled[:, -window:]), otherwise=0)
    steps = [np.abs(filled - lagged(filled, lag)) for lag in {1, season}]
    usual = np.fmin.reduce([mean_of(step) for step in steps])
    recent = np.fmin.reduce([mean_of(step[:, -window:]) for step in steps])
    usual = np.where(np.isnan(usual), 0.2 * level, usual)  # a first point has not moved yet
    usual = np.where(usual + level > 0, usual, 0.2 * panel.sizes)
    # A constant series is no surer than a tenth of what the others move, for their level.
    usual = np.maximum(
        usual, (0.1 * np.median(usual / (level + usual)) + 1e-12) * level * (usual == 0)
    )
    return np.column_stack([level, 0.8 * np.fmax(recent, 0) + 0.2 * usual, usual])


@storable("forecasting.error_model")
class ErrorModel:
    """A series' recent step, times `powers` of what else makes an error large.

    That is the steps ahead, how unsteady the series is, and how far the forecast lies above or
    below its level, as in a promotion.
    """

    powers: Array

    @classmethod
    def fit(cls, moves: Array, steps: Array, predictions: Array, errors: Array) -> ErrorModel:
        """To the 90th percentile of the back-tests' absolute `errors`."""
        rows = sample_rows(len(errors), MOST_POINTS)
        x = _terms(moves[rows], steps[rows], predictions[rows])
        y = np.log(errors[rows] / moves[rows, 1] + 0.02)
        # The errors of one forecast run together, so they count for less.
        weight = np.full(len(y), 3 / np.sqrt(steps.max()))
        powers = quantile_regression(x, y, weight, 0.9, np.array(PRIOR), np.diag(PRECISIONS), 40)
        powers[1] = powers[1].clip(0, 1.2)
        return cls(powers)

    def spreads(self, moves: Array, steps: Array, predictions: Array) -> Array:
        """For rows with their series' `movements`."""
        return moves[:, 1] * np.exp(_terms(moves, steps, predictions) @ self.powers)


def _terms(moves: Array, steps: Array, predictions: Array) -> Array:
    level, recent, usual = moves.T
    lift = np.log((np.abs(predictions) + 0.3 * usual) / (level + 0.3 * usual)).clip(-3, 4)
    steadiness = np.log(level / usual + 0.1).clip(max=4)
    columns = [np.log(steps), np.log(usual / recent), steadiness, lift.clip(0), lift.clip(max=0)]
    return np.column_stack([np.ones(len(steps)), *columns])

"""One member's forecast of all series."""

from typing import Literal

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.storable import storable
from sweepwright.data.schema import Rows
from sweepwright.models.fold_model import FoldModel
from sweepwright.tasks.forecasting.effects import Effects


@storable("forecasting.member")
class SeriesForecast:
    """A forecast by series and step ahead, which may still depend on the known columns.

    It is `level`, plus `unit` times what `regressor` makes of `lags` and the known columns. With
    `is_logged`, that is the logarithm of the forecast plus its series' shift. The `effects` are
    added, or are the logarithm of a factor. All is in units of the series' `sizes`.
    """

    level: Array
    unit: Array | None = None
    lags: Array | None = None
    regressor: FoldModel | None = None
    is_logged: bool = False
    effects: Effects | None = None
    effects_by: Literal["sum", "product"] | None = None
    shifts: Array | None = None
    sizes: Array | None = None

    def predict(self, series: Array, steps: Array, known: Array) -> Array:
        """The forecast for each row's series, steps ahead (from 1) and known columns."""
        at = (series, steps - 1)
        ahead = self.level[at]
        if self.regressor and self.regressor.preprocessor:
            assert self.lags is not None and self.unit is not None
            rows = regressor_rows(self.lags[at], series, known, self.effects)
            x = self.regressor.preprocessor.transform(rows)
            ahead = ahead + self.unit[at] * self.regressor.predict_matrix(x)[:, 0]
        if self.sizes is None or self.shifts is None:
            return np.exp(ahead.clip(max=300)) if self.is_logged else ahead
        effect = self.effects.of(series, known) if self.effects and self.effects_by else 0.0
        shifts = self.shifts[series]
        shifted = np.exp(ahead.clip(max=300)) if self.is_logged else ahead + shifts
        shifted = shifted * np.exp(effect) if self.effects_by == "product" else shifted + effect
        return (shifted - shifts) * self.sizes[series]

    def table(self, plan: Array) -> Array:
        """The forecast by series and step ahead, for known columns by the same."""
        count, reach, layers = plan.shape
        series, steps = np.divmod(np.arange(count * reach), reach)
        known = plan.reshape(count * reach, layers)
        return self.predict(series, steps + 1, known).reshape(count, reach)


def regressor_rows(lags: Array, series: Array, known: Array, effects: Effects | None) -> Rows:
    """Numbers first, and the known columns last."""
    derived = (
        [effects.of(series, known)[:, None], effects.distances(series, known)] if effects else []
    )
    return Rows(np.hstack([lags, *derived, known]))

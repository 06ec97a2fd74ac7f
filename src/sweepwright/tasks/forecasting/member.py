"""An ensemble's member: a method, and the scale that it works on."""

from dataclasses import replace
from typing import Literal, Protocol

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.storable import storable
from sweepwright.tasks.forecasting.effects import fit_effects
from sweepwright.tasks.forecasting.history import History
from sweepwright.tasks.forecasting.panel import Panel
from sweepwright.tasks.forecasting.seasons import Seasons
from sweepwright.tasks.forecasting.series_forecast import SeriesForecast
from sweepwright.tasks.forecasting.tables import lagged, mean_of

# Added before the logarithm of a series that has zeros, in units of its size.
SHIFT = 0.3


class Method(Protocol):
    """A stored part that forecasts from any history."""

    def forecast(self, history: History) -> SeriesForecast:
        """The `reach` steps after each series' end, on the history's own scale."""


@storable("forecasting.scale")
class Scale:
    """The way from a panel to a method's history, and back from its forecast.

    Attributes
    ----------
    effects_by : how the known columns' effects act. They are taken out, unless it is None.
    gives_mean : whether a forecast of logarithms is raised from the median to the mean.
    """

    seasons: Seasons
    is_logged: bool = False
    effects_by: Literal["sum", "product"] | None = None
    gives_mean: bool = False

    def history(self, panel: Panel) -> History:
        """What the method is given."""
        values, shifts = panel.values / panel.sizes[:, None], self._shifts(panel)[:, None]
        effects, is_product = None, self.effects_by == "product"
        if panel.known.shape[2]:
            if is_product not in panel.fitted:
                explained = np.log(values.clip(0) + shifts) if is_product else values
                panel.fitted[is_product] = fit_effects(panel, explained, self.seasons)
            effects = panel.fitted[is_product]
            if is_product:
                values = (values.clip(0) + shifts) / np.exp(effects.in_history(panel)) - shifts
            elif self.effects_by:
                values -= effects.in_history(panel)
        if self.is_logged:
            values = np.log((values + shifts).clip(shifts / 10))
        return History(
            values,
            panel.ends,
            panel.calendar,
            self.seasons,
            panel.reach,
            self.is_logged,
            effects,
            panel.values == 0,
        )

    def restored(self, forecast: SeriesForecast, history: History, panel: Panel) -> SeriesForecast:
        """A method's forecast in the target's own units."""
        level = np.nan_to_num(forecast.level)  # a series may start after a back-test's origin
        if self.is_logged and self.gives_mean:
            level = level + self._smearing(history.values)[:, None]
        return replace(
            forecast,
            level=level,
            is_logged=self.is_logged,
            effects=history.effects,
            effects_by=self.effects_by,
            shifts=self._shifts(panel),
            sizes=panel.sizes,
        )

    def _shifts(self, panel: Panel) -> Array:
        return SHIFT * (np.fmin.reduce(panel.values, axis=1) <= 0)

    def _smearing(self, logs: Array) -> Array:
        """Half the variance of the noise, which a difference holds twice."""
        lags = {1, self.seasons.main}
        squares = [mean_of((logs - lagged(logs, lag)) ** 2) for lag in lags]
        return np.nan_to_num(np.fmin.reduce(squares)).clip(max=4) / 4


@storable("forecasting.fitted_member")
class Member:
    """What a trial leaves. It forecasts from any panel of the same columns, with no search."""

    scale: Scale
    method: Method

    def forecast(self, panel: Panel, history: History | None = None) -> SeriesForecast:
        """From the panel's end. `history` is the scale's own of it, if that is at hand."""
        history = history or self.scale.history(panel)
        return self.scale.restored(self.method.forecast(history), history, panel)

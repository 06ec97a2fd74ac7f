"""What a forecaster has worked out from one history."""

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.storable import storable
from sweepwright.tasks.forecasting.bounds import movements
from sweepwright.tasks.forecasting.reading import PanelReader
from sweepwright.tasks.forecasting.roster import Roster
from sweepwright.tasks.forecasting.series_forecast import SeriesForecast


@storable("forecasting.outlook")
class Outlook:
    """The forecasts from the end of a history. It holds none of that history's rows.

    Attributes
    ----------
    forecasts, weights : the members' forecasts, and their shares.
    plan : by series and step ahead, the known columns and then the holidays.
    assumed : for those known columns, whether `plan` only has the series' usual value.
    moves : what the error model needs of each series.
    naive_errors : the divisors of MASE and, squared, of RMSSE.
    length : the steps of the longest series.
    """

    roster: Roster
    forecasts: list[SeriesForecast]
    weights: list[float]
    plan: Array
    assumed: Array
    moves: Array
    naive_errors: Array
    length: int

    @classmethod
    def of(
        cls, read: PanelReader, forecasts: list[SeriesForecast], weights: list[float], season: int
    ) -> Outlook:
        """From the members' forecasts of the panel that was read."""
        panel = read.panel
        if not read.assumed.shape[2]:  # nothing is left to depend on, so one table will do
            tables = [forecast.table(panel.plan) for forecast in forecasts]
            forecasts, weights = [SeriesForecast(np.tensordot(weights, tables, 1))], [1.0]
        plan = panel.plan[..., : None if read.assumed.shape[2] else 0].copy()
        moves, errors = movements(panel, season), panel.naive_errors(season)
        length = panel.values.shape[1]
        return cls(read.roster, forecasts, weights, plan, read.assumed, moves, errors, length)

    def predict(self, series: Array, steps: Array, given: Array | None) -> Array:
        """The members' average. Where a `given` known column is blank, the plan stands."""
        known = self.plan[series, steps - 1]
        if given is not None:
            np.copyto(known[:, : given.shape[1]], given, where=~np.isnan(given))
        total = np.zeros(len(series))
        for forecast, weight in zip(
            self.forecasts, self.weights if len(series) else [], strict=False
        ):
            total += weight * forecast.predict(series, steps, known)
        return total

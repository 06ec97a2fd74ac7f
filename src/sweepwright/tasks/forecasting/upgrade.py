"""Opens the forecasters of earlier releases."""

import numpy as np

from sweepwright.core.storable import Fields
from sweepwright.data.columns import MISSING
from sweepwright.tasks.forecasting.bounds import ErrorModel
from sweepwright.tasks.forecasting.layout import Layout, are_categories
from sweepwright.tasks.forecasting.outlook import Outlook
from sweepwright.tasks.forecasting.roster import Roster
from sweepwright.tasks.forecasting.time_columns import WHOLE, TimeColumns


def from_version_1(old: Fields, version: int) -> Fields:
    """It kept no members, and its spreads were each series' own times a power of the step."""
    spreads, ends, key_count = old.pop("spreads"), old.pop("ends"), int(old.pop("has_series"))
    count, horizon = spreads.shape
    power = np.log(spreads[0, -1] / spreads[0, 0]) / np.log(max(horizon, 2))
    keys = np.arange(1, count + 1)[:, None][:, :key_count]
    blanks = np.where(are_categories(old["schema"].columns[1 + key_count :]), MISSING, np.nan)
    plan = np.tile(blanks, (count, horizon, 1))
    outlook = Outlook(
        Roster(keys, ends, np.zeros(count, int), np.zeros(count, bool)),
        old.pop("forecasts"),
        old.pop("weights"),
        plan,
        np.ones(plan.shape, bool),
        moves=spreads[:, [0, 0, 0]],
        naive_errors=np.zeros((count, 2)),
        length=0,
    )
    layout = Layout(TimeColumns([WHOLE]), key_count, old.pop("calendar"), horizon)
    error_model = ErrorModel(np.array([0, power, 0, 0, 0, 0]))
    return old | {"layout": layout, "members": [], "outlook": outlook, "error_model": error_model}

"""Prediction intervals by normalised conformal prediction."""

from typing import Any

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.errors import InputError
from sweepwright.core.storable import storable


def check_level(level: float) -> None:
    """Raises `InputError` unless an interval's level lies strictly between 0 and 1."""
    if not 0 < level < 1:
        raise InputError(f"The interval is {level:g}, but must lie between 0 and 1, such as 0.9.")


@storable("interval.conformal")
class Conformal:
    """Evenly spaced order statistics of out-of-fold errors, each divided by its expected size."""

    ratios: Array
    rows: int

    @classmethod
    def of(cls, ratios: Array) -> Conformal:
        """From the ratio of each row."""
        return cls(np.quantile(ratios, np.linspace(0, 1, 1001)), len(ratios))

    def factor(self, level: float) -> float:
        """The multiple of a row's expected error that covers the share `level` of true values."""
        check_level(level)
        share = min(1, level * (self.rows + 1) / self.rows)
        return float(np.quantile(self.ratios, share))


def with_interval(prediction: Any, reach: Any) -> dict[str, Any]:
    """The columns `prediction`, `lower` and `upper`, with `reach` on either side."""
    return {"prediction": prediction, "lower": prediction - reach, "upper": prediction + reach}

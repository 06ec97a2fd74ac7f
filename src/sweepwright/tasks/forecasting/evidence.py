"""What a forecast's report draws: the total, some series, and where the errors lie."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.tasks.forecasting.back_tests import Points
from sweepwright.tasks.forecasting.model import Forecaster
from sweepwright.tasks.forecasting.panel import Panel

DRAWN, LISTED = 2, 10
MOST_STEPS = 1500


@dataclass(frozen=True)
class Evidence:
    """From a model, and its `predictions` at the back-tests' `points`."""

    model: Forecaster
    panel: Panel
    points: Points
    predictions: Array

    def collect(self) -> dict[str, Any]:
        """The charts' and the tables' data."""
        roster, horizon = self.model.outlook.roster, self.model.layout.horizon
        names = self.model.layout.names(self.model.schema.columns, roster.keys)
        errors = self._errors(self.points.series, len(names))
        current = np.flatnonzero(~roster.is_ended)
        largest = current[np.argsort(-errors["size"][current], kind="stable")]
        # By the error beyond what its size would explain, so that tiny series do not fill the list.
        excess = errors["error"] - errors["size"] * errors["error"].sum() / (
            errors["size"].sum() or 1
        )
        worst = current[np.argsort(-excess[current], kind="stable")]
        kinds = dict.fromkeys(largest[:DRAWN].tolist(), "large")
        kinds |= dict.fromkeys([s for s in worst.tolist() if s not in kinds][:DRAWN], "poor")
        drawn = [self._chart([s]) | {"name": names[s], "kind": kind} for s, kind in kinds.items()]
        together = current[
            roster.ends[current] + roster.catch_up[current] == self._present(current)
        ]
        if len(current) > 1 and len(together) > 0.9 * len(current):
            drawn.insert(0, self._chart(together) | {"name": "", "kind": "total"})
        listed = list(dict.fromkeys([*largest[:LISTED].tolist(), *worst[:LISTED].tolist()]))
        series, steps = roster.horizon_rows(current, horizon)
        return {
            "series": drawn,
            "assumptions": self.model.assumptions(series, steps) or "",
            "by_step": self._errors(self.points.steps - 1, horizon),
            "by_series": {key: values[listed] for key, values in errors.items()}
            | {"name": [names[index] for index in listed]},
        }

    def _present(self, current: Array) -> float:
        roster = self.model.outlook.roster
        return float(np.median(roster.ends[current] + roster.catch_up[current]))

    def _errors(self, owners: Array, count: int) -> dict[str, Array]:
        """For each owner of points: their mean magnitude, absolute error and signed error."""
        truth, counts = self.points.truth, np.bincount(owners, minlength=count).clip(1)
        sums = {"size": np.abs(truth), "error": np.abs(self.predictions - truth)}
        sums["bias"] = self.predictions - truth
        return {key: np.bincount(owners, values, count) / counts for key, values in sums.items()}

    def _chart(self, chosen: Any) -> dict[str, Any]:
        """The sum of these series: its last steps, its back-tests and its forecast."""
        panel, points, roster = self.panel, self.points, self.model.outlook.roster
        horizon, length = self.model.layout.horizon, panel.values.shape[1]
        chosen = np.asarray(chosen)
        present = panel.ends[chosen[0]] + roster.catch_up[chosen[0]]
        steps = np.arange(1, horizon + 1)
        answers = self.model.ahead(*roster.horizon_rows(chosen, horizon), None, None)
        forecast = {
            name: values.reshape(-1, horizon).sum(axis=0) for name, values in answers.items()
        }
        # A series that is a little behind would be out of step with the others' past.
        chosen = chosen[panel.ends[chosen] == panel.ends[chosen].max()]
        end, is_chosen = panel.ends[chosen[0]], np.isin(points.series, chosen)
        wanted = max(points.tests[-1].hidden + 2 * horizon + 12, 2 * self._season)
        shown = min(length, wanted, MOST_STEPS)
        values = panel.values[chosen, -shown:]
        back_tests = []
        for fold, test in enumerate(points.tests):
            rows = is_chosen & (points.folds == fold)
            scored = np.unique(points.steps[rows])
            totals = np.bincount(points.steps[rows], self.predictions[rows], horizon + 1)[scored]
            back_tests.append((panel.calendar.times(end - test.hidden + scored), totals))
        return forecast | {
            "times": panel.calendar.times(end + np.arange(1 - shown, 1)),
            "history": np.where(np.isnan(values).all(axis=0), np.nan, np.nansum(values, axis=0)),
            "back_tests": back_tests,
            "future": panel.calendar.times(present + steps),
        }

    @property
    def _season(self) -> int:
        return self.model.members[0].scale.seasons.main

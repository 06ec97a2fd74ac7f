"""What `tune`, `sweep` and `resume` return."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sweepwright.api.loading import load
from sweepwright.store.leaderboard import run_leaderboard
from sweepwright.store.run import RunFolder

if TYPE_CHECKING:
    from sweepwright.models.base import Model


@dataclass(frozen=True)
class Result:
    """A finished or interrupted sweep, as `tune`, `sweep` and `resume` return it.

    Attributes
    ----------
    path : the run folder.
    summary : what `sweepwright tune --json` prints, such as the winner and its estimated score.
    trust : the classes of your own that the model may hold.
    model : the winning model, loaded on first use.
    leaderboard : the trials, best first.
    best_params, best_score : the settings and the score of the best single trial.

    Examples
    --------
    >>> result = tune(data="churn.csv", target="churned")
    >>> result.model.predict(new_rows)
    """

    path: Path
    summary: dict[str, Any]
    trust: Sequence[str] = ()

    @cached_property
    def model(self) -> "Model":
        """The winning model, loaded from the run folder on first use."""
        return load(self.path, trust=self.trust)

    @property
    def leaderboard(self) -> list[dict[str, Any]]:
        """One row for each trial, and one for the ensemble if there is one, best first."""
        return run_leaderboard(RunFolder(self.path))

    @property
    def best_params(self) -> dict[str, Any]:
        """The settings of the best single trial."""
        return self.summary.get("best_params") or self._best_row()["params"]

    @property
    def best_score(self) -> float:
        """The score of the best single trial."""
        return self._best_row()["score"]

    def _best_row(self) -> dict[str, Any]:
        return next(row for row in self.leaderboard if row["trial"] is not None)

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
    def model(self) -> Model:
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

    def predict(self, X: Any) -> Any:
        """The model's `predict`."""
        return self.model.predict(X)

    def explain(self, X: Any) -> Any:
        """The model's `explain`: each raw column's effect on each row's prediction."""
        return self.model.explain(X)

    def evaluate(self, X: Any, y: Any = None, **options: Any) -> dict[str, Any]:
        """The model's `evaluate`: its scores on labelled rows."""
        return self.model.evaluate(X, y, **options)

    def export(self, path: str | Path, format: str | None = None, **options: Any) -> None:
        """Writes the winner for shipping, as a model's `export` does.

        `options` may also hold `trial`, `register` and `alias`, as in `sweepwright export`.
        """
        from sweepwright.api.shipping import export_run

        export_run(RunFolder(self.path), format, Path(path), trust=self.trust, **options)

    def _repr_html_(self) -> str:
        pass

        from sweepwright.report.page import summary_html

        return summary_html(self.summary | {"run": str(self.path)})

    def _best_row(self) -> dict[str, Any]:
        return next(row for row in self.leaderboard if row["trial"] is not None)

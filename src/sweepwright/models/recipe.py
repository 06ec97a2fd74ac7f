"""How a model was made, which is all that is needed to make it again on other rows."""

from typing import Any

from sweepwright.core.storable import storable
from sweepwright.core.trial import Candidate, Params, Trial


@storable("recipe.member")
class RecipeMember:
    """A trial as it was fitted, and its `weight` in the average. Its number seeds its fits."""

    trial: int
    algorithm: str
    params: Params
    steps: Params
    rows: int | None
    rounds: int | None
    weight: float

    @classmethod
    def of(cls, trial: Trial, weight: float) -> RecipeMember:
        """With the hyperparameters that the trial really used."""
        candidate = vars(trial.as_fitted().candidate)
        return cls(trial.number, **candidate, rounds=trial.rounds, weight=weight)

    @property
    def candidate(self) -> Candidate:
        """What to run."""
        return Candidate(self.algorithm, self.params, self.steps, self.rows)


@storable("recipe")
class Recipe:
    """What a search has chosen.

    Attributes
    ----------
    pipeline : its settings, less any path or address.
    splits : how the rows were split for validation.
    members : the trials in the model.
    is_stacked : whether a stacker corrects their average.
    on_all_rows : whether each is one fit on all rows, instead of the average of its folds' fits.
    """

    pipeline: dict[str, Any]
    splits: dict[str, Any]
    members: list[RecipeMember]
    is_stacked: bool
    on_all_rows: bool

"""What a sweep tries, and what it records."""

import json
import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, get_args

Params = dict[str, Any]
MOST_CURVE_POINTS = 1000
Curve = list[tuple[int, float]]
"""A value by epoch, counted from 1."""
State = Literal["complete", "pruned", "failed"]


@dataclass(frozen=True)
class Candidate:
    """What a trial runs: an `algorithm` with its hyperparameters.

    An objective may also take preprocessing `steps`, and a number of `rows` to train on at most.
    """

    algorithm: str
    params: Params = field(default_factory=dict)
    steps: Params = field(default_factory=dict)
    rows: int | None = None

    @property
    def key(self) -> str:
        """A string that is equal for candidates that would run alike."""
        return json.dumps(
            [self.algorithm, self.params, self.steps, self.rows], sort_keys=True, default=repr
        )

    @property
    def settings(self) -> Params:
        """All that was chosen, in one mapping."""
        sample = {"sample_rows": self.rows} if self.rows else {}
        return self.steps | self.params | sample


@dataclass(frozen=True)
class Trial:
    """A finished trial.

    `details` holds its learning curves and the like. `adapted` has the hyperparameters that its
    jobs changed to keep to their time.
    """

    number: int
    candidate: Candidate
    state: State
    score: float | None
    seconds: float
    ended_at: float = 0.0
    sweep_seconds: float = 0.0
    step_scores: list[float] = field(default_factory=list)
    rounds: int | None = None
    reason: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    adapted: Params = field(default_factory=dict)
    curve: Curve = field(default_factory=list)

    def rank(self, higher_is_better: bool) -> tuple[int, float, int]:
        """A sort key, best first. A pruned trial's score covers fewer steps, so it comes later."""
        loss = math.inf
        if self.score is not None:
            loss = -self.score if higher_is_better else self.score
        return get_args(State).index(self.state), loss, self.number

    @property
    def final_score(self) -> float | None:
        """The score if it is complete, else None, since a score of fewer steps would mislead."""
        return self.score if self.state == "complete" else None

    def as_fitted(self) -> Trial:
        """The trial with the hyperparameters that it used, which is how it is recorded.

        The search goes on from those that it asked for, since a later trial may have more time.
        """
        candidate = replace(self.candidate, params=self.candidate.params | self.adapted)
        return replace(self, candidate=candidate, adapted={})

    def to_json(self) -> str:
        """Its line in a run's log."""
        fitted = self.as_fitted()
        record = vars(fitted) | {"candidate": asdict(fitted.candidate)}
        record["fold_scores"] = record.pop("step_scores")
        del record["adapted"]
        if not self.curve:
            del record["curve"]
        return json.dumps(record)

    @classmethod
    def from_json(cls, line: str | bytes) -> Trial:
        """The inverse of `to_json`."""
        record = json.loads(line)
        record["step_scores"] = record.pop("fold_scores")
        return cls(**record | {"candidate": Candidate(**record["candidate"])})


def shortened(curve: Curve) -> Curve:
    """As many evenly spaced points as a trial keeps, with the last one."""
    step = math.ceil(len(curve) / MOST_CURVE_POINTS)
    return curve[(len(curve) - 1) % step :: step]

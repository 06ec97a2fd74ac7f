"""What a sweep tries, and what it records."""

import json
import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, get_args

from sweepwright.core.space import Params

State = Literal["complete", "pruned", "failed"]


@dataclass(frozen=True)
class Candidate:
    """An algorithm with its hyperparameters and steps, on a sample of `rows` or on all."""

    algorithm: str
    params: Params = field(default_factory=dict)
    steps: Params = field(default_factory=dict)
    rows: int | None = None

    @property
    def key(self) -> str:
        return json.dumps([self.algorithm, self.params, self.steps, self.rows], sort_keys=True)

    def without_steps(self, useless: dict[str, set[str]]) -> "Candidate":
        steps = dict(self.steps)
        if steps.get("engineered") == "all":  # half of it may still be of use
            halves = [half for half in ("pairs", "crosses") if half not in useless["engineered"]]
            steps["engineered"] = halves[0] if len(halves) == 1 else "all"
        return replace(self, steps={k: v for k, v in steps.items() if v not in useless.get(k, ())})

    @property
    def settings(self) -> Params:
        sample = {"sample_rows": self.rows} if self.rows else {}
        return self.steps | self.params | sample


@dataclass(frozen=True)
class Trial:
    """A finished trial. `details` holds its learning curves and coefficients."""

    number: int
    candidate: Candidate
    state: State
    score: float | None
    seconds: float
    ended_at: float = 0.0
    sweep_seconds: float = 0.0
    fold_scores: list[float] = field(default_factory=list)
    rounds: int | None = None
    reason: str | None = None
    details: dict[str, Any] = field(default_factory=dict)

    def rank(self, higher_is_better: bool) -> tuple[int, float, int]:
        """Sorts the best first. A pruned trial's score covers fewer folds, so it comes later."""
        loss = math.inf if self.score is None else -self.score if higher_is_better else self.score
        return get_args(State).index(self.state), loss, self.number

    def to_json(self) -> str:
        return json.dumps(vars(self) | {"candidate": asdict(self.candidate)})

    @classmethod
    def from_json(cls, line: str | bytes) -> "Trial":
        record = json.loads(line)
        return cls(**record | {"candidate": Candidate(**record["candidate"])})


@dataclass(frozen=True)
class Finding:
    """Something that looks wrong in a table. `fix` is the pipeline line that deals with it."""

    kind: str
    column: str | None
    message: str
    fix: str | None = None
    handled: bool = False


def pipeline_line(section: str, key: str, value: Any) -> str:
    # JSON is valid YAML, and quotes any column name safely.
    return f"{section}: {{{key}: {json.dumps(value, ensure_ascii=False)}}}"

"""Time budgets."""

import math
import time
from dataclasses import dataclass, field

from sweepwright.core.errors import InputError


@dataclass(frozen=True)
class Clock:
    """Counts from `started` towards a budget in seconds, which may be infinite."""

    budget: float = math.inf
    started: float = field(default_factory=time.monotonic)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    @property
    def left(self) -> float:
        return self.budget - self.elapsed

    @property
    def expired(self) -> bool:
        return self.left <= 0


def too_little_time(budget: float, needed: float, details: str = "") -> InputError:
    least = math.ceil(max(needed, 1.5 * budget))
    return InputError(
        f"The time budget of {budget:g} s is too short for any model on this table. "
        f"Give it at least {least} s (--time {least}s), or choose a quicker algorithm.{details}"
    )

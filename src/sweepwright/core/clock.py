"""Time budgets."""

import math
import time
from dataclasses import dataclass, field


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

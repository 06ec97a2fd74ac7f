"""Time budgets."""

import math
import time
from dataclasses import dataclass, field

from sweepwright.core.errors import InputError


@dataclass(frozen=True)
class Clock:
    """Counts from `started` towards a budget in seconds, which may be infinite."""

    budget: float = math.inf
    # Looked up at each use, so that a simulated time can stand in.
    started: float = field(default_factory=lambda: time.monotonic())
    processor_started: float = field(default_factory=lambda: time.process_time())

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    @property
    def worked(self) -> float:
        """The seconds for which this process had a processor. A busy machine does not add any."""
        return min(time.process_time() - self.processor_started, self.elapsed)

    @property
    def waited(self) -> float:
        """The seconds for which it had none."""
        return self.elapsed - self.worked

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

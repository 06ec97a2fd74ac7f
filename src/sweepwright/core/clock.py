"""The clock, and timers on it."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sweepwright.core.errors import InputError


class Clock:
    """This machine's time. A test passes a simulated clock in its place."""

    def now(self) -> float:
        """Seconds since some fixed moment."""
        return time.monotonic()

    def processor_seconds(self) -> float:
        """For how long this process has had a processor."""
        return time.process_time()


SYSTEM_CLOCK = Clock()


class Timer:
    """Counts from `started`, which is now by default, towards `seconds`, which may be infinite."""

    def __init__(
        self, seconds: float = math.inf, clock: Clock = SYSTEM_CLOCK, started: float | None = None
    ) -> None:
        self.seconds, self.clock = seconds, clock
        self._started = clock.now() if started is None else started
        self._processor_started = clock.processor_seconds()

    @property
    def elapsed(self) -> float:
        """The seconds since its start."""
        return self.clock.now() - self._started

    @property
    def worked(self) -> float:
        """The seconds for which this process had a processor. A busy machine does not add any."""
        return min(self.clock.processor_seconds() - self._processor_started, self.elapsed)

    @property
    def waited(self) -> float:
        """The seconds for which it had none."""
        return self.elapsed - self.worked

    @property
    def left(self) -> float:
        """The seconds to go, which are negative once it has expired."""
        return self.seconds - self.elapsed

    @property
    def expired(self) -> bool:
        """Whether its seconds are used up."""
        return self.left <= 0


class Cost:
    """What some kind of work takes, as measured in this run. It is 0 until it has been done."""

    def __init__(self, clock: Clock = SYSTEM_CLOCK) -> None:
        self._clock = clock
        self.seconds = self.units = 0.0

    @contextmanager
    def measure(self, units: float = 1.0) -> Iterator[None]:
        """Adds the time of a block that does so many units of the work."""
        timer = Timer(clock=self._clock)
        yield
        self.seconds, self.units = self.seconds + timer.elapsed, self.units + units

    def of(self, units: float = 1.0) -> float:
        """The seconds for so many units, at the mean rate so far."""
        return self.seconds * units / self.units if self.units else 0.0


def too_little_time(budget: float, needed: float, details: str = "") -> InputError:
    """The error for a time budget that fits no model, which suggests a longer one."""
    least = math.ceil(max(needed, 1.5 * budget))
    return InputError(
        f"The time budget of {budget:g} s is too short for any model to finish. "
        f"Give it at least {least} s (--time {least}s), or try quicker ones.{details}"
    )

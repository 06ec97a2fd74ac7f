"""The time past the deadline that a sweep's first model may take."""

from sweepwright.core.clock import Clock

# Waiting for more of the budget than this is not the workers' usual start.
BUSY_SHARE = 0.3


class Overtime:
    """The first model may fit for as long as the sweep had to wait before its first fit.

    On an idle machine that is a second or two, which are over long before the deadline. The busier
    the machine, the longer it is, and a fit that hangs is still stopped.
    """

    def __init__(self, sweep: Clock) -> None:
        self._sweep = sweep
        self._allowed: Clock | None = None
        self._start_up = 0.0
        self.was_needed = False

    def begin(self) -> None:
        """Notes that a fit has begun. Only the first call counts."""
        if self._allowed is None:
            self._allowed, self._start_up = Clock(self._sweep.waited), self._sweep.elapsed

    @property
    def has_begun(self) -> bool:
        """Whether any fit has begun."""
        return self._allowed is not None

    @property
    def left(self) -> float:
        """Its seconds, which do not run down before the first fit begins."""
        return self._allowed.left if self._allowed else self._sweep.waited

    def explanation(self) -> str | None:
        """One sentence on why the sweep is late, or None if it is not."""
        budget = f"its budget of {self._sweep.budget:g} s"
        if not self.was_needed:
            if not self._sweep.expired:
                return None
            return f"The sweep ran past {budget}, as its last steps were slower than planned."
        cause = f"start-up took {self._start_up:.1f} s and left too little for fitting"
        if self._allowed and self._allowed.budget > max(BUSY_SHARE * self._sweep.budget, 3):
            cause = (
                f"the machine was busy: start-up took {self._start_up:.0f} s, "
                f"of which {self._allowed.budget:.0f} s were spent waiting"
            )
        return f"The sweep went beyond {budget} to finish a first model, as {cause}."

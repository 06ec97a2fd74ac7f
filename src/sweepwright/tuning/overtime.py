"""The time past the deadline that a sweep's first model may take."""

from sweepwright.config.tuned.search import PACING
from sweepwright.core.clock import Timer
from sweepwright.tuning.crowding import Crowding


class Overtime:
    """Gives back what a busy machine took, and so nothing on an idle one.

    A fit that hangs, or is too slow for the budget on any machine, is still stopped.
    """

    def __init__(self, sweep: Timer) -> None:
        self._sweep = sweep
        self._grace: Timer | None = None
        self._crowding: Crowding | None = None
        self.start_up = 0.0
        self.was_needed = False

    def watch(self, fits: list[list[int]]) -> None:
        """Called often, from the first fit to the first model, with the fits' process ids."""
        if self._crowding is None:
            self._grace, self.start_up = (
                Timer(self._sweep.waited, self._sweep.clock),
                self._sweep.elapsed,
            )
            self._crowding = Crowding(self._sweep.clock)
        self._crowding.sample(fits)

    @property
    def has_begun(self) -> bool:
        """Whether any fit has begun."""
        return self._grace is not None

    @property
    def grace(self) -> float:
        """The seconds left, if fitting may last as long as the sweep waited for its first fit."""
        return self._grace.left if self._grace else self._sweep.waited

    @property
    def lost_share(self) -> float:
        """The part of their time in which the fits wanted a processor and had none."""
        return self._crowding.share if self._crowding else 0.0

    def explanation(self) -> str | None:
        """One sentence on why the sweep is late, or None if it is not."""
        budget = f"its budget of {self._sweep.seconds:g} s"
        if not self.was_needed:
            if not self._sweep.expired:
                return None
            return f"The sweep ran past {budget}, as its last steps were slower than planned."
        waited = self._grace.seconds if self._grace else 0.0
        if waited > max(PACING.busy_share * self._sweep.seconds, PACING.busy_seconds):
            cause = (
                f"the machine was busy: start-up took {self.start_up:.0f} s, "
                f"of which {waited:.0f} s were spent waiting"
            )
        elif self.lost_share:
            cause = f"the machine was busy: its fits waited for {self.lost_share:.0%} of their time"
        else:
            cause = f"start-up took {self.start_up:.1f} s and left too little for fitting"
        return f"The sweep went beyond {budget} to finish a first model, as {cause}."

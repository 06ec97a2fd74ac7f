"""The time past the deadline that a sweep's first model may take."""

from sweepwright.core.clock import Clock
from sweepwright.core.crowding import Crowding

# A wait of more than this share of the budget, and these seconds, is not the workers' usual start.
BUSY_SHARE, BUSY_SECONDS = 0.3, 3.0


class Overtime:
    """Gives back what a busy machine took, and so nothing on an idle one.

    A fit that hangs, or is too slow for the budget on any machine, is still stopped.
    """

    def __init__(self, sweep: Clock) -> None:
        self._sweep = sweep
        self._grace: Clock | None = None
        self._crowding: Crowding | None = None
        self._start_up = 0.0
        self.was_needed = False

    def watch(self, fits: list[list[int]]) -> None:
        """Called often, from the first fit to the first model, with the fits' process ids."""
        if self._crowding is None:
            self._grace, self._start_up = Clock(self._sweep.waited), self._sweep.elapsed
            self._crowding = Crowding()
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
        budget = f"its budget of {self._sweep.budget:g} s"
        if not self.was_needed:
            if not self._sweep.expired:
                return None
            return f"The sweep ran past {budget}, as its last steps were slower than planned."
        waited = self._grace.budget if self._grace else 0.0
        if waited > max(BUSY_SHARE * self._sweep.budget, BUSY_SECONDS):
            cause = (
                f"the machine was busy: start-up took {self._start_up:.0f} s, "
                f"of which {waited:.0f} s were spent waiting"
            )
        elif self.lost_share:
            cause = f"the machine was busy: its fits waited for {self.lost_share:.0%} of their time"
        else:
            cause = f"start-up took {self._start_up:.1f} s and left too little for fitting"
        return f"The sweep went beyond {budget} to finish a first model, as {cause}."

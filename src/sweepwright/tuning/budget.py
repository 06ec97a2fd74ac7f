"""The one owner of a sweep's time."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass

from sweepwright.config.pipeline import Search
from sweepwright.config.tuned.search import PACING
from sweepwright.core.clock import SYSTEM_CLOCK, Clock, Timer
from sweepwright.tuning.objective import Job
from sweepwright.tuning.overtime import Overtime


@dataclass(frozen=True)
class Allowance:
    """A timed sweep's seconds: in `total` on all cores, `left` to search on one, and `elapsed`."""

    total: float
    left: float
    elapsed: float


class Budget(Timer):
    """What a sweep may use, from the start of its command to the end.

    Whatever needs time after the search reserves it here, and the search gets the rest.

    Attributes
    ----------
    trials : how many trials to run in all, or None.
    job_seconds : when a single job is killed, or None to derive that from the budget.
    earlier_seconds : what a resumed sweep had used before.
    stop : set to end the search early, as Ctrl-C does.

    Examples
    --------
    >>> budget = Budget(60)
    >>> budget.reserve("saving", lambda: 2.0)
    >>> round(budget.search_left)
    58
    """

    def __init__(
        self, seconds: float = math.inf, clock: Clock = SYSTEM_CLOCK, started: float | None = None
    ) -> None:
        super().__init__(seconds, clock, started)
        self.trials: int | None = None
        self.job_seconds: float | None = None
        self.earlier_seconds = 0.0
        self.stop = threading.Event()
        self.overtime = Overtime(self)
        self.has_result = False
        self._reserves: dict[str, Callable[[], float]] = {"exit": lambda: PACING.margin_seconds}

    def limit_to(self, search: Search) -> None:
        """Takes its limits from a pipeline's `search` section."""
        self.seconds = search.seconds or math.inf
        self.trials, self.job_seconds = search.trials, search.fit_time

    def timer(self, seconds: float = math.inf) -> Timer:
        """A new timer on the same clock."""
        return Timer(seconds, self.clock)

    def reserve(self, name: str, seconds: Callable[[], float], share: float = math.inf) -> None:
        """Keeps time back for a last step, up to that `share` of the budget.

        `seconds` is asked often, since the need changes as the search goes on.
        """
        if math.isfinite(self.seconds):
            self._reserves[name] = lambda: min(seconds(), share * self.seconds)

    @property
    def unmeasured(self) -> float:
        """What to reserve for a step whose cost has not been measured yet."""
        return PACING.unmeasured_share * self.seconds

    def spend(self, *names: str) -> Timer:
        """Ends these reserves. Their step has all the time that later ones have not reserved."""
        for name in names:
            self._reserves.pop(name, None)
        return self.timer(self.search_left)

    @property
    def reserved(self) -> float:
        """The seconds that the last steps would take now."""
        return sum(seconds() for seconds in self._reserves.values())

    @property
    def search_left(self) -> float:
        """The seconds until the search must end, for the sweep to be on time."""
        return self.left - self.reserved

    @property
    def may_run_late(self) -> bool:
        """Whether a late result is still worth waiting for."""
        return self.left > -PACING.hung_seconds

    def search_left_with_overtime(self, is_finishing: bool) -> float:
        """A late result is better than none, so until there is one, lost time is given back.

        `is_finishing` says that a trial is under way whose jobs stop by themselves.
        """
        left = self.search_left
        if self.has_result or not self.may_run_late:
            return left
        left = max(left + self.overtime.lost_share * self.elapsed, self.overtime.grace)
        if is_finishing or not self.overtime.has_begun:
            return max(left, PACING.least_trial_seconds)
        return left

    def note_result(self) -> None:
        """A trial is complete, so the deadline holds from now on."""
        if not self.has_result:
            self.has_result, self.overtime.was_needed = True, self.search_left < 0

    def allowance(self, left: float, cores: int) -> Allowance:
        """What a sampler plans the next trial by."""
        return Allowance(self.seconds * cores, left, self.elapsed)

    @staticmethod
    def for_next_step(trial_seconds: float, spent: float, steps: int, steps_left: int) -> float:
        """The share of a trial's seconds for its next step, given what the others have `spent`."""
        even = trial_seconds / steps
        of_the_rest = (trial_seconds - spent) / steps_left
        return min(max(of_the_rest, PACING.step_floor * even), PACING.step_stretch * even)

    @staticmethod
    def for_jobs(left: float, in_a_row: float) -> float:
        """The seconds for each of the jobs that must run one after another in what is `left`."""
        return PACING.job_share * left / in_a_row

    def kill_after(self, job: Job, slowest: float) -> float:
        """For how long a job may run. `slowest` is the longest that one has taken so far."""
        if self.job_seconds:
            return self.job_seconds
        if math.isinf(self.seconds):
            return max(PACING.hung_seconds, PACING.hung_factor * slowest)
        if not self.has_result and (job.paced or self.overtime.grace > 0):
            return math.inf  # it may be the only result there will be
        overdue = job.seconds + PACING.overdue_factor
        if job.paced:
            return max(PACING.overdue_factor * job.seconds, overdue)
        limit = max(PACING.unpaced_share * self.seconds, overdue)
        return limit if self.has_result else limit / (1 - self.overtime.lost_share)

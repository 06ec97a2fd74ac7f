"""Measures how much processor time a busy machine withholds from our fits."""

import contextlib
from collections.abc import Collection

import psutil

from sweepwright.core.clock import Clock, Timer
from sweepwright.core.machine import cpu_limit

SAMPLE_SECONDS = 0.5
# A fit that uses less of a core than this is asleep, and wants none.
ASLEEP_SHARE = 0.03
# Even an idle machine withholds a little.
LEAST_SHARE = 0.15


class Crowding:
    """What our other processes take from the fits is our own doing, and does not count."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._cores, self._used = cpu_limit(), _processor_seconds()
        self._interval = Timer(SAMPLE_SECONDS, self._clock)
        self._seconds = self._lost = 0.0

    @property
    def share(self) -> float:
        """Of the time so far, the part that was lost. It is 0 on an idle machine."""
        return self._lost / self._seconds if self._lost > LEAST_SHARE * self._seconds else 0.0

    def sample(self, fits: Collection[Collection[int]]) -> None:
        """`fits` holds the process ids of each running fit."""
        if not self._interval.expired:
            return
        seconds, used = self._interval.elapsed, _processor_seconds()
        gained = {pid: total - self._used.get(pid, 0) for pid, total in used.items()}
        shares = [sum(gained.get(pid, 0) for pid in fit) / seconds for fit in fits]
        if wanted := min(sum(share > ASLEEP_SHARE for share in shares), self._cores):
            self._lost += max(0, seconds - sum(gained.values()) / wanted)
        self._seconds += seconds
        self._used, self._interval = used, Timer(SAMPLE_SECONDS, self._clock)


def _processor_seconds() -> dict[int, float]:
    own, used = psutil.Process(), {}
    for process in (own, *own.children(recursive=True)):
        with contextlib.suppress(psutil.Error):
            times = process.cpu_times()
            used[process.pid] = times.user + times.system
    return used

"""Collects what a run of the user's code reports, and says when it should stop."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from sweepwright.core.clock import Timer
from sweepwright.core.errors import TrialError, listed, suggestion
from sweepwright.core.trial import Curve, shortened
from sweepwright.tuning.objective import JobResult, StopRule

MOST_CURVES = 20
# A first epoch may have no value yet, but so many in a row have diverged.
NOT_FINITE_IN_A_ROW = 3
# Past this many epochs, the stop rule is asked ever more rarely, as each call reads the curve.
ALWAYS_ASKED = 100
_COUNTERS = re.compile(r"(?i)(epoch|step|global_step|iter|iteration|round|batch)s?")


class SetupError(TrialError):
    """The code and the pipeline do not fit together, so every trial would fail alike."""


class Epochs:
    """With no `metric`, the one value that is no counter and none of the `parameters` counts."""

    def __init__(
        self, metric: str | None, parameters: Collection[str], rule: StopRule | None, timer: Timer
    ) -> None:
        self.metric, self._parameters, self._rule, self._timer = metric, parameters, rule, timer
        self._is_guessed = metric is None
        self._curves: dict[str, Curve] = {}
        self._count = self._not_finite = self._next_asked = 0
        self._last = math.nan
        self.other_names: dict[str, None] = {}
        self._is_pruned = self._is_cut_short = False

    @property
    def has_score(self) -> bool:
        """Whether the metric has been reported."""
        return self._count > 0

    def should_stop(self) -> bool:
        """Whether the code is to be ended now, although it has more to do."""
        self._is_cut_short = self.has_score and self._timer.expired and not self._is_pruned
        return self._is_pruned or self._is_cut_short or self._not_finite >= NOT_FINITE_IN_A_ROW

    def add(self, values: Mapping[str, float]) -> None:
        """Takes one report. It is an epoch if it holds the metric."""
        if self._is_guessed:
            self._guess_metric(values)
        if self.metric is None or self.metric not in values:
            if len(self.other_names) < MOST_CURVES:
                self.other_names |= dict.fromkeys(values)
            return
        self._count, self._last = self._count + 1, values[self.metric]
        self._not_finite = 0 if math.isfinite(self._last) else self._not_finite + 1
        for name, value in ({self.metric: self._last} | dict(values)).items():
            has_room = name in self._curves or len(self._curves) < MOST_CURVES
            is_curve = name == self.metric or (has_room and not _COUNTERS.fullmatch(name))
            if is_curve and math.isfinite(value):
                self._curves.setdefault(name, []).append((self._count, value))
        if self._rule and not self._not_finite and self._count >= self._next_asked:
            self._next_asked = self._count + self._count // ALWAYS_ASKED + 1
            self._is_pruned = self._rule(self._curves[self.metric])

    def result(self, has_ended: bool) -> JobResult:
        """The score is the last value. Code that `has_ended` by itself was stopped by nothing."""
        curves = {name: shortened(curve) for name, curve in self._curves.items()}
        result = JobResult(
            self._last,
            rounds=self._count,
            details={"curves": curves if self._count > 1 else {}},
            curve=curves.get(self.metric or "", []),
            is_pruned=self._is_pruned and not has_ended,
            cut_short=self._is_cut_short and not has_ended,
        )
        if math.isfinite(self._last):
            return result
        details = result.details | {"has_diverged": True}
        return replace(result, error=f"{self.metric} is {self._last}", details=details)

    def _guess_metric(self, values: Mapping[str, float]) -> None:
        names = [n for n in values if n not in self._parameters and not _COUNTERS.fullmatch(n)]
        names = list(dict.fromkeys([*filter(None, [self.metric]), *names]))
        if len(names) > 1:
            raise SetupError(
                f"it reports {listed(names, 8)}. Set objective.metric to the one that counts"
            )
        self.metric = names[0] if names else None


def never_reported(epochs: Epochs, how: str) -> SetupError:
    """The error for code that ended well and gave no score. `how` tells how to give one."""
    if epochs.metric and epochs.other_names:
        hint = suggestion(epochs.metric, epochs.other_names).removesuffix(".")
        return SetupError(f"it never reported {epochs.metric!r} (objective.metric). {hint}")
    return SetupError(
        f"it never reported {repr(epochs.metric) if epochs.metric else 'a value'}. {how}"
    )

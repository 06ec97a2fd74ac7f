"""One search: how its trials are chosen, pruned and scored, and what has come of them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from sweepwright.core.trial import Trial
from sweepwright.tuning.callback import Callback
from sweepwright.tuning.objective import JobResult, Scoring
from sweepwright.tuning.pruner import Pruner
from sweepwright.tuning.sampler import Sampler


class Study:
    """Keeps counts and the best trial. A callback keeps whatever else is wanted of the trials.

    Parameters
    ----------
    scoring : the objective's steps, and how their outputs are scored.
    sampler : proposes the trials.
    pruner : stops weak trials. With None, each runs to its end.
    callbacks : hear of each trial, in this order.
    """

    def __init__(
        self,
        scoring: Scoring,
        sampler: Sampler,
        pruner: Pruner | None = None,
        callbacks: Sequence[Callback] = (),
    ) -> None:
        self.scoring, self.sampler, self.pruner = scoring, sampler, pruner
        self.callbacks = callbacks
        self.finished: set[int] = set()
        self.states: Counter[str] = Counter()
        self.failures: Counter[str] = Counter()
        self.best: Trial | None = None
        self.first_score: float | None = None
        self._untold: dict[int, Trial] = {}

    @property
    def is_adaptive(self) -> bool:
        """Whether a trial depends on the results of earlier ones."""
        return self.sampler.size is None or self.pruner is not None

    def restore(self, trials: Iterable[Trial]) -> None:
        """Takes in the trials from before a resume. The callbacks have heard of them already."""
        for trial in trials:
            self._count(trial)
            self._tell(trial)

    def finish(self, trial: Trial, results: Sequence[JobResult]) -> None:
        """Records a trial. The sampler and the pruner hear of it in `tell_up_to`."""
        self._untold[trial.number] = brief = replace(trial, details={})
        self._count(brief)
        for callback in self.callbacks:
            callback.trial_finished(trial, results)

    def tell_up_to(self, last_number: float) -> None:
        """Passes on the finished trials up to that one, in the order of their numbers."""
        for number in sorted(number for number in self._untold if number <= last_number):
            self._tell(trial := self._untold.pop(number))
            for callback in self.callbacks:
                callback.trial_told(trial)

    def _tell(self, trial: Trial) -> None:
        self.sampler.tell(trial)
        if self.pruner:
            self.pruner.tell(trial)

    def _count(self, trial: Trial) -> None:
        self.finished.add(trial.number)
        self.states[trial.state] += 1
        if trial.number == 0:
            self.first_score = trial.final_score
        if trial.state == "failed":
            self.failures[f"{trial.candidate.algorithm}: {trial.reason}"] += 1
        elif trial.state == "complete":
            direction = self.scoring.higher_is_better
            if self.best is None or trial.rank(direction) < self.best.rank(direction):
                self.best = trial

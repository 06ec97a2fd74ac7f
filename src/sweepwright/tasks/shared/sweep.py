"""Runs the sweep of a task on a table, from its first trial to its model. It writes nothing."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import islice, takewhile
from typing import Any

from sweepwright.config.tuned.search import PACING, PORTFOLIO
from sweepwright.core.arrays import in_turn
from sweepwright.core.trial import Trial
from sweepwright.ensemble.keeper import LibraryKeeper
from sweepwright.ensemble.library import ModelLibrary, TrialResult
from sweepwright.metrics.builtin import Metric
from sweepwright.tasks.base import Conclusion, Runtime
from sweepwright.tasks.shared.ending import Ending
from sweepwright.tasks.shared.portfolio import PortfolioSampler, starting_points
from sweepwright.tasks.shared.pruning import EnsemblePruner
from sweepwright.tasks.shared.refit import cross_validate
from sweepwright.tasks.shared.scoring import FoldScoring
from sweepwright.tasks.shared.task import TableTask
from sweepwright.tuning.sampler import GridSampler, Sampler
from sweepwright.tuning.study import Study


class TableSweep:
    """Joins a task to the tuner: the portfolio is its sampler, and the ensemble a callback."""

    def __init__(self, task: TableTask, runtime: Runtime) -> None:
        pipeline = task.pipeline
        self._task, self._search, self._runtime = task, pipeline.search, runtime
        self._dispatcher, self._budget = runtime.dispatcher, runtime.dispatcher.budget
        self._executor = runtime.dispatcher.executor
        is_bayes = self._search.method == "bayes"
        self._starts = starting_points(task.spaces, task.starts) if is_bayes else []
        scorer = task.scorer if self._search.ensemble else None
        is_default = scorer is not None and not pipeline.algorithms
        self._library = ModelLibrary(task.metric, scorer, len(self._starts) if is_default else 0)
        self._keeper = LibraryKeeper(self._library, runtime.checkpoints)
        self._ending = Ending(task, self._library, runtime)

    def run(self) -> Conclusion:
        """Searches until the budget says so, and makes the model."""
        task, runtime, study = self._task, self._runtime, self._study()
        self._executor.make_room(task.data.rows.values.nbytes)
        self._announce(study)
        self._executor.load(task.objective)
        entries = runtime.checkpoints.load(runtime.earlier) or self._earlier_trials_again()
        self._keeper.add(*entries)
        self._budget.has_result = bool(entries)
        runtime.optimize(study)
        conclusion = self._ending.conclude()
        return replace(
            conclusion, summary=runtime.summary(study) | conclusion.summary | self._best(study)
        )

    def _best(self, study: Study) -> dict[str, Any]:
        """The best single trial's settings, where the user listed any to search."""
        pipeline, best = self._task.pipeline, study.best
        if best is None or all(space.is_built_in for space in self._task.spaces.values()):
            return {}
        candidate = best.as_fitted().candidate
        steps = {name: candidate.steps[name] for name in pipeline.steps if name in candidate.steps}
        return {
            "best_params": candidate.params | steps,
            "best_score": best.score,
            "best_trial": {"trial": best.number, "algorithm": candidate.algorithm},
        }

    def _study(self) -> Study:
        task, search, scoring = self._task, self._search, FoldScoring(self._task)
        sampler: Sampler
        if search.method == "grid":
            sampler = GridSampler(point for space in task.spaces.values() for point in space.grid())
        else:
            sampler = PortfolioSampler(
                task.spaces,
                self._starts,
                self._library,
                search,
                len(task.data.rows),
                task.first_rows,
                may_repeat=self._budget.trials is not None,
            )
        prunes = task.prunes and search.prunes
        pruner = EnsemblePruner(scoring, self._library, task.spaces) if prunes else None
        return Study(scoring, sampler, pruner, [self._keeper, self._runtime.callback, self._ending])

    def _announce(self, study: Study) -> None:
        task, data, tell = self._task, self._task.data, self._runtime.callback.message
        purpose = f"Task: {data.task}"
        if data.target is not None:
            purpose += f", predicting {data.target.name!r}"
            if len(data.target.classes) == 2:
                purpose += f" (positive class: {data.target.labels[data.target.positive]!r})"
        tell(f"{purpose}, from {len(data.rows):,} rows and {len(data.schema.inputs):,} columns.")
        for change in data.changes:
            tell(change)
        grid = f" The grid has {study.sampler.size:,} points." if study.sampler.size else ""
        workers = f"{self._executor.slots} worker{'s' * (self._executor.slots > 1)}"
        tell(f"Scoring {task.metric.name} on {task.validation}, with {workers}.{grid}")

    def _earlier_trials_again(self) -> list[TrialResult]:
        """A resumed sweep with no checkpoints cross-validates its best trials again."""
        task, entries = self._task, []
        if trials := worth_refitting(self._runtime.earlier, task.metric):
            self._runtime.callback.message(
                f"Fitting the best {len(trials)} trials again, on the table as read now."
            )
        timer = self._budget.timer(PACING.refit_share * self._budget.left)
        for trial in takewhile(lambda _: not self._dispatcher.is_interrupted, trials):
            if entry := cross_validate(task, trial, partial(self._dispatcher.run_all, timer=timer)):
                self._runtime.checkpoints.save(entry)
                entries.append(entry)
        return entries


def worth_refitting(earlier: Iterable[Trial], metric: Metric) -> list[Trial]:
    """The best complete trials, in turn from each algorithm, so that an ensemble stays varied."""
    complete = (trial for trial in earlier if trial.state == "complete")
    ranked = sorted(complete, key=lambda trial: trial.rank(metric.higher_is_better))
    varied = in_turn(ranked, lambda trial: trial.candidate.algorithm)
    return list(islice(varied, PORTFOLIO.most_refits))

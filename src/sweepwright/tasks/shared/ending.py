"""Makes the model once the search is over, and keeps back the time for that."""

import math
from contextlib import suppress

from sweepwright.config.tuned.search import PACING, PORTFOLIO
from sweepwright.core.clock import Cost
from sweepwright.ensemble.choice import EnsembleChoice
from sweepwright.ensemble.library import ModelLibrary, TrialResult
from sweepwright.tasks.base import Conclusion, Runtime
from sweepwright.tasks.shared.refit import fit_recipe
from sweepwright.tasks.shared.summary import concluded
from sweepwright.tasks.shared.task import RunJobs, TableTask
from sweepwright.tuning.callback import Callback, Progress
from sweepwright.tuning.objective import Job, JobResults


class Ending(Callback):
    """What the model costs depends on the machine, the table and the library. So it is made once
    in mid-search, without its fits, and timed. Those fits are sized by the members' own folds."""

    def __init__(self, task: TableTask, library: ModelLibrary, runtime: Runtime) -> None:
        self._task, self._library, self._runtime = task, library, runtime
        self._dispatcher, self._budget = runtime.dispatcher, runtime.dispatcher.budget
        self._executor, budget = runtime.dispatcher.executor, runtime.dispatcher.budget
        self._choosing, self._assembling = Cost(), Cost()
        self._rehearsed_work, self._rehearsed_bytes, self._rehearsed_cost = 0.0, 0, 1.0
        self._rehearsed_members: list[TrialResult] = []
        budget.reserve("choosing", self._seconds_to_choose)
        budget.reserve("final fits", self._seconds_for_final_fits, PACING.final_fit_share)
        budget.reserve("further fits", self._seconds_for_further_fits, PACING.alternative_share)
        budget.reserve("assembling", self._seconds_to_assemble)
        budget.reserve("a larger model", self._seconds_for_a_larger_model)

    def tick(self, progress: Progress) -> None:
        """Rehearses when it is time, and again if the library has since doubled the work."""
        budget, work = self._budget, self._work()
        if math.isinf(budget.seconds) or not self._library.entries:
            return
        takes = self._seconds_to_choose() + self._assembling.of()
        is_due = takes < budget.search_left < PACING.rehearsal_share * budget.seconds
        if is_due and work >= 2 * self._rehearsed_work:
            self._rehearsed_work, self._rehearsed_bytes = work, self._model_bytes()
            with suppress(Exception):  # the real ending has more trials, and shows its own error
                self._rehearse()

    def conclude(self) -> Conclusion:
        """The model, and the summary's keys on it."""
        task = self._task
        if not (task.fits_on_all_rows or task.further_folds):
            self._executor.close()  # which frees the cores
        conclusion = self._conclusion(task.choose(self._library), self._run_final_jobs)
        self._budget.spend("assembling", "a larger model")
        return conclusion

    def _conclusion(self, choice: EnsembleChoice, run_jobs: RunJobs) -> Conclusion:
        task = self._task
        fitted = fit_recipe(
            task, task.recipe_of(choice), run_jobs, choice, task.further_jobs(choice)
        )
        return concluded(task, fitted)

    def _rehearse(self) -> None:
        choosing, assembling = Cost(self._budget.clock), Cost(self._budget.clock)
        with choosing.measure(self._work()):
            choice = self._task.choose(self._library)
        with assembling.measure():
            conclusion = self._conclusion(choice, self._task.stand_ins)
        self._choosing, self._assembling = choosing, assembling
        self._rehearsed_members = [entry for entry, _ in choice.members]
        self._rehearsed_cost = self._cost_to_predict()
        self._runtime.on_rehearsal(conclusion)

    def _run_final_jobs(self, jobs: list[Job]) -> JobResults:
        budget, needs_one = self._budget, self._task.needs_final_fit
        timer = budget.spend("choosing", "final fits", "further fits")
        if budget.stop.is_set():
            timer = budget.timer(min(timer.left, PACING.interrupt_seconds))
        results = self._dispatcher.run_all(jobs, timer, needs_one)
        if self._executor.lost and needs_one and not results:
            raise ConnectionError(self._executor.lost)
        self._executor.close()
        return results

    def _work(self) -> float:
        return PACING.fixed_work + len(self._library.ranked)

    def _model_bytes(self) -> int:
        return sum(entry.size for entry in self._library.members)

    def _cost_to_predict(self) -> float:
        return 1 + sum(entry.cost for entry in self._library.ranked)

    def _seconds_to_assemble(self) -> float:
        """Most of it goes to predictions for the reasons, so it grows with the members."""
        if not self._assembling.units:
            return 0.0
        growth = max(PACING.assembly_spare, self._cost_to_predict() / self._rehearsed_cost)
        rehearsed = self._assembling.of() * min(growth, PACING.assembly_growth)
        return rehearsed + PACING.late_member_share * self._budget.seconds

    def _seconds_to_choose(self) -> float:
        return self._choosing.of(self._work()) if self._choosing.units else self._budget.unmeasured

    def _seconds_for_a_larger_model(self) -> float:
        growth = max(0, self._model_bytes() - self._rehearsed_bytes)
        return self._runtime.checkpoints.seconds_to_write(growth)

    def _seconds_for_final_fits(self) -> float:
        # The final choice averages several selections, so it has more members than the library's.
        members = list({*self._library.members, *self._rehearsed_members})
        return self._seconds_to_fit(members, self._task.fits_on_all_rows, PACING.final_fit_growth)

    def _seconds_for_further_fits(self) -> float:
        leading = self._library.members[: PORTFOLIO.leading_members]
        return self._seconds_to_fit(leading, self._task.further_folds, PACING.step_stretch)

    def _seconds_to_fit(self, members: list[TrialResult], fits: int, growth: float) -> float:
        """For so many `fits` of each, side by side, on workers that have just been replaced."""
        if not members or not fits:
            return 0.0
        each = [growth * entry.trial.seconds / self._task.folds for entry in members]
        # At worst the longest starts last, and the other slots wait for it.
        fitting = (fits * sum(each) - max(each)) / self._executor.slots + max(each)
        return self._executor.start_seconds + fitting

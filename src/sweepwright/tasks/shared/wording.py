"""The sentences that every task on a table has."""

from abc import abstractmethod
from collections import Counter

from sweepwright.core.figures import rounded
from sweepwright.tasks.wording import Wording

_MEANINGS = {
    "roc_auc": "1 is perfect and 0.5 is chance",
    "rmse": "the typical error, in the target's units",
    "mae": "the average error, in the target's units",
    "mape": "the average error as a share of the true value",
    "wape": "the sum of the errors as a share of the sum of the values",
    "mase": "1 is the error of repeating the last season, one step ahead",
    "rmsse": "1 is the error of repeating the last season, one step ahead",
    "r2": "1 is perfect and 0 is no better than the average",
    "cost": "the average cost of errors for each row",
}


class TableWording(Wording):
    """`new_rows` is a name for the file to predict, and `export` how the model is best shipped."""

    new_rows = "new.csv"
    export = "mlflow --out model"
    unseen_by_folds = "the latest rows"

    def subject(self) -> str:
        """The table's size."""
        return f"{self.summary['rows']:,} rows"

    def best_settings(self) -> str | None:
        """Names the algorithm too."""
        if not (settings := super().best_settings()):
            return None
        best = self.summary["best_trial"]
        return f"{settings} ({best['algorithm']}, trial {best['trial']})"

    def winner(self) -> str:
        """A trial, or the ensemble with each algorithm's share."""
        best, members = self.summary["winner"], self.summary["members"]
        if best["trial"] is not None:
            return f"{best['algorithm']} (trial {best['trial']})"
        shares: Counter[str] = Counter()
        for member in members:
            shares[member["algorithm"]] += member["weight"]
        parts = ", ".join(f"{name} {share:.0%}" for name, share in shares.most_common() if share)
        return f"an ensemble of {len(members)} trials ({parts})"

    def against_what(self) -> str:
        """Whether the estimate beats the baseline."""
        return self._against_baseline("That")

    def what_to_watch(self) -> str:
        """The audit's first open finding, or else the task's own caution."""
        findings = (finding for finding in self.summary["findings"] if not finding["handled"])
        first = next(findings, None)
        return f"Watch out: {first['message']}" if first else self._caution()

    def further_scores(self) -> list[str]:
        """The runner-up, scores on untouched rows, and whatever went wrong."""
        return [*self._other_scores(), *super().further_scores(), *self._mishaps()]

    def ways_to_use(self, run: str) -> list[tuple[str, str]]:
        """Predicting, exporting and serving."""
        return [
            (f"sweepwright predict {run} {self.new_rows} --out predictions.csv", "answer a file"),
            (f"sweepwright export {run} --format {self.export}", "ship the model"),
            (f"sweepwright serve {run}", "answer over HTTP"),
        ]

    @abstractmethod
    def _caution(self) -> str: ...

    def _expect_on(self, rows: str) -> str:
        metric, value = self.summary["metric"], self._score(self.summary["estimate"]["value"])
        direction = "higher" if self.summary["higher_is_better"] else "lower"
        meaning = _MEANINGS.get(metric, f"{direction} is better")
        return f"On {rows}, expect {metric} of about {value} ({meaning}), {self._likely()}."

    def _likely(self) -> str:
        estimate = self.summary["estimate"]
        return f"likely between {self._score(estimate['low'])} and {self._score(estimate['high'])}"

    def _score(self, value: float | None) -> str:
        """With no more digits than the estimate's interval bears out."""
        estimate = self.summary["estimate"]
        return "-" if value is None else rounded(value, estimate["high"] - estimate["low"])

    def _baseline(self) -> str:
        summary = self.summary
        return (
            f"the baseline of {self._score(summary['baseline'])}, from {summary['baseline_name']}"
        )

    def _against_baseline(self, subject: str) -> str:
        if self.summary["beats_baseline"]:
            return f"{subject} beats {self._baseline()}."
        return (
            f"{subject} does not beat {self._baseline()}, by more than chance: "
            "do not rely on this model."
        )

    def _other_scores(self) -> list[str]:
        if not (runner_up := self.summary["runner_up"]):
            return []
        verdict = "is better than" if runner_up["differs"] else "does not really differ from"
        name = f"{runner_up['algorithm']} (trial {runner_up['trial']})"
        return [f"The winner {verdict} the runner-up, {name}."]

    def _mishaps(self) -> list[str]:
        sentences, again = [], "`sweepwright resume` with --time fits it again."
        if numbers := self.summary.get("not_refitted"):
            trials = f"trial{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"
            sentences.append(
                f"The last fit of {trials}, on all rows, did not finish. The model holds a fold's "
                f"fit instead, which has not seen {self.unseen_by_folds}; {again}"
            )
        if self.summary.get("cut_short"):
            sentences.append(
                "The deadline stopped the winner's last fit early, "
                f"so it may do worse than this; {again}"
            )
        return sentences + self.summary.get("skipped", [])

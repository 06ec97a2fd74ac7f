"""A forecast's summary, in sentences."""

from sweepwright.core.figures import rounded
from sweepwright.tasks.shared.wording import TableWording


class ForecastingWording(TableWording):
    """Words a forecast's summary, with future times in place of new rows."""

    new_rows = "future.csv"

    def title(self) -> str:
        """The report's heading, which names the target."""
        return f"Forecasting {self.summary['target']}"

    def in_plain_words(self) -> str | None:
        """The back-tests' error as a share. A run of format 1 has no such figure."""
        if (share := self.summary.get("relative_error")) is None:
            return None
        target, horizon = self.summary["target"], self.summary["forecast"]["horizon"]
        return (
            f"Tried on the past, forecasts of {target} up to {horizon} steps ahead were off by "
            f"{rounded(100 * share, 20 * share)}% on average."
        )

    def how_good(self) -> str:
        """The estimate from the back-tests."""
        return self._expect_on("future times")

    def further_scores(self) -> list[str]:
        """The bias first."""
        if (bias := self.summary.get("bias")) is None:
            return super().further_scores()
        side = "high" if bias > 0 else "low"
        sentence = f"In the back-tests, the forecasts' total was {abs(bias):.1%} too {side}."
        return [sentence, *super().further_scores()]

    def ways_to_use(self, run: str) -> list[tuple[str, str]]:
        """Forecasting now and from later rows, exporting and serving."""
        predict = f"sweepwright predict {run}"
        return [
            (f"{predict} --out forecast.csv", "forecast the horizon"),
            (f"{predict} --history newer.csv --out forecast.csv", "forecast from newer rows"),
            *super().ways_to_use(run),
        ]

    def _caution(self) -> str:
        return "Watch out: the forecast takes for granted that the past's patterns go on."


WORDING = ForecastingWording

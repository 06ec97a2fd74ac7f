"""A forecast's summary, in sentences."""

from sweepwright.tasks.shared.wording import TableWording


class ForecastingWording(TableWording):
    """Words a forecast's summary, with future times in place of new rows."""

    new_rows = "future.csv"

    def title(self) -> str:
        """The report's heading, which names the target."""
        return f"Forecasting {self.summary['target']}"

    def how_good(self) -> str:
        """The estimate from the back-tests."""
        return self._expect_on("future times")

    def _caution(self) -> str:
        return "Watch out: the forecast takes for granted that the past's patterns go on."


WORDING = ForecastingWording

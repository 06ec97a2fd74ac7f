"""The summary of a sweep of the user's own code, in sentences."""

from sweepwright.core.figures import number
from sweepwright.tasks.wording import Wording


class CodeWording(Wording):
    """There is no model and no estimate, only the best trial."""

    def title(self) -> str:
        """Names the function or the script."""
        return f"Tuning {self.summary['winner']['algorithm']}"

    def subject(self) -> str:
        """What was searched."""
        return f"{len(self.summary['searched'])} parameters"

    def winner(self) -> str:
        """The best trial."""
        return f"trial {self.summary['winner']['trial']}"

    def how_good(self) -> str:
        """Its score, and its parameters."""
        summary = self.summary
        runs = f", as the mean of {summary['repeats']} runs" if summary["repeats"] > 1 else ""
        return f"The best {summary['metric']} is {number(summary['best_score'])}{runs}."

    def against_what(self) -> str:
        """The start's score, if there was a start."""
        if self.summary["start_score"] is None:
            return f"It is the best of {sum(self.summary['trials'].values())} trials."
        if self.summary["winner"]["trial"] == 0:
            return "That is your start's own score: no other trial beat it."
        return f"Your start scored {number(self.summary['start_score'])}."

    def what_to_watch(self) -> str:
        """The best of many trials is lucky."""
        return (
            "Watch out: the best of many trials is a little lucky, "
            "so score these settings once more on data that the search never saw."
        )

    def further_scores(self) -> list[str]:
        """Values at the edge of their range, and whatever went wrong."""
        sentences = [
            f"The best {name} lies at the {end} end of its range, so try a wider one."
            for name, end in self.summary["at_edge"].items()
        ]
        if self.summary["winner"]["reason"]:
            sentences.append("The deadline stopped the best trial before its last epoch.")
        return sentences + super().further_scores()

    def ways_to_use(self, run: str) -> list[tuple[str, str]]:
        """Copying out what the best trial wrote."""
        return [
            (f"sweepwright export {run} --format files --out best", "copy the best trial's files")
        ]


WORDING = CodeWording

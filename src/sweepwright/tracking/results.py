"""What MLflow shows of a sweep's results: its figures, its winner, and both in words."""

from dataclasses import dataclass
from typing import Any

from sweepwright.core.figures import number
from sweepwright.core.trial import Trial
from sweepwright.store.run import RunFolder

Summary = dict[str, Any]
MOST_FINDINGS, MOST_MEMBERS = 20, 8


@dataclass(frozen=True)
class SweepResults:
    """A sweep's summary, winner and ensemble members, as MLflow shows them.

    If the model is an ensemble, `winner` is the best single trial.
    """

    summary: Summary
    winner: Trial
    members: list[tuple[Trial, float]]

    @classmethod
    def of(cls, run: RunFolder, summary: Summary) -> SweepResults:
        """Looks up the summary's winner and members among the run's trials."""
        trials = {trial.number: trial for trial in run.trials()}
        best = min(trials.values(), key=lambda trial: trial.rank(summary["higher_is_better"]))
        members = [(trials[member["trial"]], member["weight"]) for member in summary["members"]]
        return cls(summary, trials.get(summary["winner"]["trial"], best), members)

    def figures(self) -> dict[str, float | None]:
        """Returns the estimate with its bounds, the baseline, and any holdout or test score."""
        summary = self.summary
        if "estimate" not in summary:
            return {summary["metric"]: summary["best_score"]}
        figures = {summary["metric"]: summary["estimate"]["value"], "baseline": summary["baseline"]}
        figures |= {f"estimate_{end}": summary["estimate"][end] for end in ("low", "high")}
        return figures | {
            f"{name}_score": summary[name]["score"]
            for name in ("holdout", "test")
            if name in summary
        }

    def best_settings(self) -> dict[str, Any]:
        """The winner's number, algorithm and settings."""
        settings = {"trial": self.winner.number} | trial_settings(self.winner)
        return {f"best.{name}": value for name, value in settings.items()}

    def tags(self) -> dict[str, Any]:
        """Returns the winner, its settings and the findings as MLflow tags.

        They are not params, which a sweep that is extended could not change.
        """
        findings = {
            f"finding.{index}.{finding['kind']}": finding["message"]
            for index, finding in enumerate(self.summary["findings"][:MOST_FINDINGS], 1)
        }
        return {"winner": self.summary["winner"]["algorithm"]} | self.best_settings() | findings

    def description(self, link: str | None = None) -> str:
        """Markdown for the top of a page. `link` leads to the winner's run."""
        name = f"trial {self.winner.number}, {self.winner.candidate.algorithm}"
        name = f"[{name}]({link})" if link else name
        paragraphs = [f"**Winner: {name}** {_settings_text(self.winner)}", self._score_text()]
        if len(self.members) > 1:
            paragraphs.append(
                "The winner is the best single trial. "
                f"The model is an ensemble of {len(self.members)}, led by:"
            )
            lines = [
                f"- {weight:.0%} trial {trial.number}, {trial.candidate.algorithm} "
                + _settings_text(trial)
                for trial, weight in self.members[:MOST_MEMBERS]
            ]
            paragraphs.append("\n".join(lines))
        return "\n\n".join(paragraphs)

    def _score_text(self) -> str:
        summary = self.summary
        if (estimate := summary.get("estimate")) is None:
            return f"Its score is {number(summary['best_score'])}."
        return (
            f"On new rows, expect {summary['metric']} of about {number(estimate['value'])}, "
            f"likely between {number(estimate['low'])} and {number(estimate['high'])}. "
            f"The baseline is {number(summary['baseline'])}."
        )


def trial_settings(trial: Trial) -> dict[str, Any]:
    """A trial's algorithm, hyperparameters and steps."""
    return {"algorithm": trial.candidate.algorithm} | trial.candidate.settings


def trial_scores(trial: Trial, metric: str) -> dict[str, float | None]:
    """Returns a trial's score, both as `score` and under the metric's name."""
    return dict.fromkeys(("score", metric), trial.final_score)


def _settings_text(trial: Trial) -> str:
    settings = trial.candidate.params | trial.candidate.settings  # hyperparameters before steps
    return " ".join(f"`{name}={value}`" for name, value in settings.items())

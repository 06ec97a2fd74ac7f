"""A summary in plain sentences, for the terminal and the report."""

import shlex
from abc import ABC, abstractmethod
from typing import Any

from sweepwright.core.figures import number
from sweepwright.tasks.registry import task_module

Summary = dict[str, Any]


class Wording(ABC):
    """Puts a sweep's summary into sentences. Each task has its own subclass."""

    def __init__(self, summary: Summary) -> None:
        self.summary = summary

    @abstractmethod
    def title(self) -> str:
        """The heading of the report."""

    @abstractmethod
    def subject(self) -> str:
        """What the sweep ran on, in a few words."""

    @abstractmethod
    def winner(self) -> str:
        """What won, in a few words."""

    @abstractmethod
    def how_good(self) -> str:
        """The score to expect."""

    @abstractmethod
    def against_what(self) -> str:
        """How that compares with doing no search."""

    @abstractmethod
    def what_to_watch(self) -> str:
        """The one caution that matters most."""

    @abstractmethod
    def ways_to_use(self, run: str) -> list[tuple[str, str]]:
        """Commands that use the result of the `run` folder, each with its purpose."""

    def in_plain_words(self) -> str | None:
        """What the result does, with no metric in it."""
        return None

    def further_scores(self) -> list[str]:
        """Other scores, and whatever went wrong."""
        return [self.summary["late"]] if self.summary.get("late") else []

    def best_settings(self) -> str | None:
        """The best trial's values of what the user listed, with every digit."""
        params = self.summary.get("best_params")
        return params and ", ".join(f"{name}={value}" for name, value in params.items())

    def equation(self) -> str | None:
        """The model, if it is one short equation."""
        return None

    def next_steps(self) -> list[tuple[str, str]]:
        """Commands to run next, each with its purpose."""
        run = shlex.quote(self.summary["run"])
        further = "" if self.summary["status"] == "interrupted" else " --time 60s"
        steps = [
            *self.ways_to_use(run),
            (
                f"sweepwright leaderboard {run}",
                "compare the trials; report.html there explains them",
            ),
            (f"sweepwright resume {run}{further}", "search further"),
        ]
        if self.summary["mlflow_run_id"]:
            steps.append((f"sweepwright ui {run}", "browse in MLflow"))
        return steps


def wording_of(summary: Summary) -> Wording:
    """The wording of the summary's task."""
    return task_module(summary["task"], "wording").WORDING(summary)


def settings_text(row: dict[str, Any]) -> str:
    """A leaderboard row's settings as `name=value` pairs, after its reason if it has one."""
    settings = ", ".join(
        f"{key}={number(value) if isinstance(value, float) else value}"
        for key, value in row["params"].items()
    )
    return f"{row['reason']}; {settings}" if row["reason"] else settings

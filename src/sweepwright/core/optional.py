"""Runs the last steps of a sweep that a model can do without."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class OptionalSteps:
    """Runs steps whose failure is noted instead of raised.

    `skipped` has a sentence for each step that failed.
    """

    skipped: list[str] = field(default_factory=list)

    def attempt[T](self, name: str, step: Callable[[], T]) -> T | None:
        """The step's result, or None if it fails."""
        try:
            return step()
        except Exception as error:  # the trials' work is worth more than any one refinement
            cause = f"{type(error).__name__}: {error}"[:300]
            self.skipped.append(f"{name} failed and was left out ({cause}).")
            return None

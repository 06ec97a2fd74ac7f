"""Errors that users can act on."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A fault in what the user gave. The message names the cause and the fix."""


class CellError(InputError):
    """One cell cannot be read. `row` counts from zero, and the message from one."""

    def __init__(self, column: str, row: int, problem: str) -> None:
        super().__init__(column, row, problem)
        self.column, self.row, self.problem = column, row, problem

    def __str__(self) -> str:
        return f"Column {self.column!r}, row {self.row + 1}: {self.problem}"


class TrialError(Exception):
    """A trial cannot go on. The message is its recorded reason."""


def suggestion(name: object, known: Iterable[object]) -> str:
    """Names the nearest valid choice, and the others when they are few."""
    choices = {str(choice).casefold(): str(choice) for choice in known}
    nearest = difflib.get_close_matches(str(name).casefold(), choices, n=1, cutoff=0.5)
    listing = listed(choices.values(), most=16)
    if nearest:
        return f"Did you mean {choices[nearest[0]]!r}? The choices are {listing}."
    return f"The choices are {listing}."


def unknown(what: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among the `known` ones, with a suggestion."""
    return InputError(f"Unknown {what} {name!r}. {suggestion(name, known)}")


def listed(items: Iterable[object], most: int = 5) -> str:
    """The first `most` items, quoted for a message, and a count of the rest."""
    names = [repr(item) for item in items]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest

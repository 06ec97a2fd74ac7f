"""Runs the user's function, which returns its score or yields one after each epoch."""

import copy
import inspect
import os
import sys
import traceback
from collections.abc import Callable, Collection, Generator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sweepwright.core.errors import InputError, suggestion
from sweepwright.core.imports import parameters_of
from sweepwright.core.trial import Params
from sweepwright.tasks.custom.capture import captured
from sweepwright.tasks.custom.epochs import Epochs, SetupError, never_reported
from sweepwright.tasks.custom.objective import CodeError, CodeObjective, place_of
from sweepwright.tuning.parameters import Parameters

_HOW = "Return a number or a mapping of numbers, or yield one after each epoch"


@dataclass(kw_only=True)
class FunctionObjective(CodeObjective):
    """`extras` names those of `seed` and `trial_dir` that the function takes."""

    function: Callable[..., Any]
    extras: Collection[str]
    _file: str = field(init=False)

    def __post_init__(self) -> None:
        code = getattr(
            inspect.unwrap(getattr(self.function, "func", self.function)), "__code__", None
        )
        self._file = code.co_filename if code else ""

    def train(self, params: Params, seed: int, folder: Path, epochs: Epochs) -> bool:
        """Calls it. A generator that is stopped is closed, so its `finally` blocks run."""
        offered = {"seed": seed, "trial_dir": folder}
        arguments = {name: offered[name] for name in self.extras} | copy.deepcopy(params)
        is_local = self.trials_folder is not None
        if is_local:
            os.chdir(self.working_folder)
        with captured(folder, whole_process=is_local):
            try:
                has_ended = self._follow(self.function(**arguments), epochs)
            except SetupError:
                raise
            except (Exception, SystemExit) as error:
                raise _failure(error, self._file) from None
        if not epochs.has_score:
            raise never_reported(epochs, _HOW)
        return has_ended

    def _follow(self, returned: Any, epochs: Epochs) -> bool:
        if not isinstance(returned, Generator):
            self._report(returned, epochs)
            return True
        with closing(returned):
            while not epochs.should_stop():
                try:
                    self._report(next(returned), epochs)
                except StopIteration as end:
                    self._report(end.value, epochs)
                    return True
        return False

    def _report(self, reported: Any, epochs: Epochs) -> None:
        if isinstance(reported, Mapping):
            numbers = {str(name): _number(value) for name, value in reported.items()}
            epochs.add({name: value for name, value in numbers.items() if value is not None})
        elif (value := _number(reported)) is not None:
            epochs.add({epochs.metric or "score": value})
        elif reported is not None:
            raise SetupError(f"it gave a {type(reported).__name__}, which is no score. {_HOW}")


def _number(value: Any) -> float | None:
    """A tensor or an array of one element is a number too."""
    try:
        return None if isinstance(value, str) else float(getattr(value, "item", lambda: value)())
    except TypeError, ValueError, RuntimeError:
        return None


def _failure(error: BaseException, file: str) -> CodeError:
    """Writes the traceback, without our own frames, to the trial's standard error."""
    trace = traceback.TracebackException.from_exception(error)
    trace.stack[:] = [_in_file(frame, file) for frame in trace.stack if frame.filename != __file__]
    text = "".join(trace.format())
    print(text, file=sys.stderr, end="")
    place = place_of([(frame.filename, frame.lineno) for frame in trace.stack])
    message = " ".join(str(error).split())[:300]
    return CodeError(f"{type(error).__name__}: {message}{place}", text)


def _in_file(frame: traceback.FrameSummary, file: str) -> traceback.FrameSummary:
    """Code from a script or a notebook reaches a worker without its file's name."""
    if frame.filename != "<dynamic-code>":
        return frame
    place = file if Path(file).is_file() else f"in {frame.name}"
    return traceback.FrameSummary(place, frame.lineno, frame.name)


def check_signature(function: Callable[..., Any], name: str, parameters: Parameters) -> list[str]:
    """Raises `InputError` unless it takes every trial's parameters. Returns its `extras`."""
    signature = parameters_of(function).values()
    by_name = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    named = {argument.name: argument for argument in signature if argument.kind in by_name}
    takes_any = any(argument.kind is argument.VAR_KEYWORD for argument in signature)
    for given in parameters.dimensions:
        if given not in named and not takes_any:
            hint = suggestion(given, named) if named else "Add it as an argument."
            raise InputError(f"{name}() does not take the parameter {given!r}. {hint}")
    extras = sorted((named.keys() - parameters.dimensions.keys()) & {"seed", "trial_dir"})
    for argument in named.values():
        if argument.default is not argument.empty or argument.name in extras:
            continue
        if argument.name not in parameters.dimensions:
            raise InputError(
                f"{name}() needs {argument.name!r}. Add it to parameters, or give it a default."
            )
        if argument.name in parameters.conditions:
            raise InputError(
                f"{name}() is not given {argument.name!r} when its `when` does not hold. "
                "Give that argument a default."
            )
    return extras

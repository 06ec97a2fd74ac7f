"""Runs the user's command, in any language, and reads its reports from its standard output."""

import json
import os
import re
import subprocess
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import psutil

from sweepwright.core.children import kill_family
from sweepwright.core.errors import InputError, suggestion
from sweepwright.core.files import end_of
from sweepwright.core.trial import Params
from sweepwright.tasks.custom.epochs import Epochs, SetupError, never_reported
from sweepwright.tasks.custom.lines import reported_values
from sweepwright.tasks.custom.objective import STDERR, STDOUT, CodeError, CodeObjective, place_of
from sweepwright.tuning.parameters import Parameters

POLL_SECONDS = 0.01
LONGEST_LINE = 100_000
_PLACEHOLDER = re.compile(r"\{\{([A-Za-z_][\w.-]*)\}\}|\{([A-Za-z_][\w.-]*)\}")
_FRAME = re.compile(r'^ *File "(.+)", line (\d+)', re.MULTILINE)


@dataclass(kw_only=True)
class CommandObjective(CodeObjective):
    """Its output goes straight to files, so a child that it leaves behind can hold up nothing."""

    command: list[str]

    def train(self, params: Params, seed: int, folder: Path, epochs: Epochs) -> bool:
        """Starts it, and ends it and its children when it is pruned or done."""
        arguments = filled(self.command, {"seed": seed, "trial_dir": str(folder)} | params)
        with (folder / STDOUT).open("ab") as out, (folder / STDERR).open("ab") as errors:
            try:
                process = psutil.Popen(
                    arguments,
                    stdin=subprocess.DEVNULL,
                    stdout=out,
                    stderr=errors,
                    cwd=self.working_folder if self.working_folder.is_dir() else None,
                    process_group=0,
                    env=os.environ | {"PYTHONUNBUFFERED": "1"},
                )
            except OSError as error:
                raise SetupError(
                    f"{arguments[0]!r} cannot be run ({error.strerror}). Install it, or give its "
                    "path; a script needs its interpreter before it"
                ) from None
        with closing(_lines(process, folder / STDOUT)) as lines:
            for line in lines:
                if line is not None and (values := reported_values(line, self.metric)):
                    epochs.add(values)
                if epochs.should_stop():
                    return False
        self._check_ending(process.returncode, end_of(folder / STDERR, LONGEST_LINE), epochs)
        return True

    def _check_ending(self, code: int, errors: str, epochs: Epochs) -> None:
        if code:
            lines = [line.strip() for line in errors.splitlines() if line.strip()]
            # Java names its error above the stack, and Python below.
            causes = [line for line in lines if re.search(r"(?i)error|exception", line)] or lines
            cause = f": {causes[-1][:300]}" if causes else ""
            place = place_of([(file, int(line)) for file, line in _FRAME.findall(errors)])
            raise CodeError(f"exit code {code}{cause}{place}", errors)
        if not epochs.has_score:
            name = self.metric or "loss"
            how = f"Print a line such as {name}=0.31"
            if any(name in reported_values(line, name) for line in errors.splitlines()):
                epochs.other_names.clear()
                how = "It is on standard error, so print it to standard output"
            raise never_reported(epochs, how)


def _lines(process: psutil.Popen, path: Path) -> Generator[str | None]:
    """Each line as it is written, and None while there is none. Closing it ends the process."""
    pending = ""
    try:
        with path.open(encoding="utf-8", errors="replace") as output:
            while True:
                has_ended = process.poll() is not None
                while piece := output.readline(LONGEST_LINE):
                    pending += piece
                    if pending.endswith("\n") or len(pending) >= LONGEST_LINE:
                        yield pending
                        pending = ""
                if has_ended:
                    yield pending
                    return
                yield None
                time.sleep(POLL_SECONDS)
    finally:
        kill_family(process)
        process.wait()


def filled(command: list[str], values: Params) -> list[str]:
    """Puts the values in. An argument whose parameter is not used is left out, with its flag."""

    def text(match: re.Match[str]) -> str:
        if match[1]:
            return f"{{{match[1]}}}"
        value = values[match[2]]
        return value if isinstance(value, str) else json.dumps(value)

    arguments: list[str] = []
    for before, argument in zip(["", *command], command, strict=False):
        if _names_in(argument) <= values.keys():
            arguments.append(_PLACEHOLDER.sub(text, argument))
        elif argument.startswith("{") and re.fullmatch(r"--?[A-Za-z][\w.-]*", before):
            arguments.pop()
    return arguments


def check_placeholders(command: list[str], parameters: Parameters) -> list[str]:
    """Raises `InputError` unless they match the parameters. Returns the others that it uses."""
    names = set().union(*map(_names_in, command))
    known = [*parameters.dimensions, "seed", "trial_dir"]
    for name in sorted(names - set(known)):
        raise InputError(
            f"objective.command has {{{name}}}, which is no parameter. {suggestion(name, known)} "
            f"For the braces themselves, write {{{{{name}}}}}."
        )
    parents = {parent for condition in parameters.conditions.values() for parent in condition}
    for name in sorted(parameters.searched.keys() - names - parents):
        raise InputError(
            f"objective.command never uses the parameter {name!r}. "
            f'Add an argument "{{{name}}}", or remove the parameter.'
        )
    return sorted(names - parameters.dimensions.keys())


def _names_in(argument: str) -> set[str]:
    return {match[2] for match in _PLACEHOLDER.finditer(argument) if match[2]}

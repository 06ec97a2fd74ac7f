"""Finds the user's code, and names a function so that a resume can find it again."""

import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cloudpickle

from sweepwright.config.pipeline import OwnCode
from sweepwright.core.errors import InputError
from sweepwright.core.imports import import_object, is_users_file
from sweepwright.tasks.custom.objective import place_of


def working_folder(code: OwnCode, pipeline_file: Path | None) -> Path:
    """Where the code runs: here, unless it is found only beside the pipeline file."""
    if code.folder is not None:
        if not code.folder.is_dir():
            raise InputError(f"objective.folder is {code.folder}, which is no folder. Correct it.")
        return code.folder
    names = code.command or []
    if code.function:
        module = code.function.rpartition(":")[0] or code.function
        names = [module, f"{module.partition('.')[0]}.py", module.partition(".")[0]]

    def found_in(folder: Path) -> int:
        return sum(os.path.exists(folder / name) for name in names)  # noqa: PTH110 (never raises)

    is_beside = pipeline_file is not None and found_in(pipeline_file.parent) > found_in(Path.cwd())
    return pipeline_file.parent if pipeline_file and is_beside else Path.cwd()


def import_function(reference: str, folder: Path) -> Callable[..., Any]:
    """The function that `module:name` or `file.py:name` stands for."""
    module, _, name = reference.rpartition(":")
    is_unnamed = module == "__main__" and not hasattr(sys.modules[module], name)
    if reference.startswith("<") or is_unnamed:
        raise InputError(
            f"This sweep's function, {reference}, was defined in a notebook, a script or another "
            "function. Define it again there, and call sweepwright.resume(RUN, function=...)."
        )
    if module.endswith(".py"):
        folder, reference = (folder / module).parent, f"{Path(module).stem}:{name}"
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    try:
        function = import_object(reference)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        frames = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
        raise InputError(
            f"Importing {reference} fails with {type(error).__name__}: {error}{place_of(frames)}. "
            "Mend that, and keep what only a script should run under `if __name__ == '__main__':`."
        ) from error
    if not callable(function):
        raise InputError(f"objective.function names {reference}, which is no function.")
    return function


def reference_to(function: Callable[..., Any]) -> str:
    """How `import_function` finds it, or its name in angle brackets if it cannot."""
    name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
    module = sys.modules.get(getattr(function, "__module__", None) or "")
    if module is None or getattr(module, name, None) is not function:
        return f"<{name.strip('<>')}>"
    if module.__name__ != "__main__":
        return f"{module.__name__}:{name}"
    # A script with no guard would start its sweep again when it is imported.
    script = Path(getattr(module, "__file__", ""))
    is_guarded = script.suffix == ".py" and script.is_file() and b"__main__" in script.read_bytes()
    return f"{script.resolve() if is_guarded else '__main__'}:{name}"


def send_module_along(function: Callable[..., Any]) -> None:
    """A cluster's workers lack the user's file, so its code travels with the function."""
    module = sys.modules.get(getattr(function, "__module__", None) or "")
    if module and module.__name__ != "__main__" and is_users_file(getattr(module, "__file__", "")):
        cloudpickle.register_pickle_by_value(module)

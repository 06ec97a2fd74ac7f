"""The `sweepwright` command. Each command imports what it needs, so that `--help` is instant."""

import gc
import os
import sys

from sweepwright.core.garbage import collect_rarely


def main() -> None:
    """Runs the command line, and turns errors into messages and exit codes."""
    collect_rarely()
    from sweepwright.cli.commands import app
    from sweepwright.core.errors import InputError
    from sweepwright.core.terminal import tell

    code: object = 0
    try:
        app(prog_name="sweepwright")
    except SystemExit as ending:
        code = ending.code
    except InputError as error:
        tell(f"Error: {error}")
        code = 2
    except KeyboardInterrupt:
        code = 130
    except BrokenPipeError:
        os._exit(1)
    except OSError as error:
        tell(f"Error: {error}")
        code = 1
    sys.stdout.flush()
    sys.stderr.flush()
    if (
        "sweepwright.api.recording" in sys.modules
        and "distributed" not in sys.modules
        and isinstance(code, int)
    ):
        os._exit(code)  # all is saved, and unloading the libraries would run past the deadline
    gc.freeze()  # spares the exit several passes over every object
    sys.exit(code)  # type: ignore[arg-type]

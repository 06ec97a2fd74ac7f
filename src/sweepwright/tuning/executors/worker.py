"""A worker process. It reads an objective and then jobs from its input, and answers on its output.

It greets once it has started. It answers each job twice: with its processor time as the job
begins, and then with the result.
"""

import os
import pickle
import sys
import time
from importlib import import_module
from typing import IO

from sweepwright.core.children import adopt_parent
from sweepwright.tuning.objective import Job, JobResult, run_job


def serve(requests: IO[bytes], answers: IO[bytes], preload: list[str]) -> None:
    """Runs the jobs in `requests` until that stream ends.

    Imports the modules in `preload` while its parent is still reading the data.
    """
    for module in preload:
        import_module(module)
    pickle.dump(None, answers)
    answers.flush()
    objective = None
    while True:
        try:
            request = pickle.load(requests)
        except EOFError:
            return
        if isinstance(request, Job):
            pickle.dump(time.process_time(), answers)
            answers.flush()
            answer = (
                run_job(objective, request) if objective else JobResult(error="no data arrived")
            )
            pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()
        elif isinstance(request, tuple):
            folder, sys.path[:] = request
            os.chdir(folder)
        else:
            objective = request


if __name__ == "__main__":
    serve(*adopt_parent(), sys.argv[2:])

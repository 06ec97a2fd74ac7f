"""A worker process. It reads a problem and then units from its input, and answers on its output.

It answers each unit twice: with None as the fit begins, and then with the outcome.
"""

import os
import pickle
import sys
from typing import IO

from sweepwright.core.children import adopt_parent


def serve(requests: IO[bytes], answers: IO[bytes]) -> None:
    # Imported while the coordinator is still reading the table.
    import lightgbm  # noqa: F401
    import sklearn.linear_model  # noqa: F401

    from sweepwright.evaluation import supervised  # noqa: F401
    from sweepwright.evaluation.problem import Outcome, Unit, run_unit

    problem = None
    while True:
        try:
            request = pickle.load(requests)
        except EOFError:
            return
        if isinstance(request, Unit):
            pickle.dump(None, answers)
            answers.flush()
            answer = run_unit(problem, request) if problem else Outcome(error="no data arrived")
            pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()
        elif isinstance(request, tuple):
            folder, sys.path[:] = request
            os.chdir(folder)
        else:
            problem = request


if __name__ == "__main__":
    serve(*adopt_parent())

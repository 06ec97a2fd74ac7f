"""AutoML for ordinary machines: a tuned, tracked, deployable model by the deadline."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sweepwright.api.estimators import AutoClassifier, AutoRegressor
    from sweepwright.api.judging import compare
    from sweepwright.api.loading import load
    from sweepwright.api.refitting import refit
    from sweepwright.api.search_cv import SweepSearchCV
    from sweepwright.api.sweeps import resume, sweep, tune

__version__ = "0.1.0"
__all__ = [
    "AutoClassifier",
    "AutoRegressor",
    "SweepSearchCV",
    "compare",
    "load",
    "refit",
    "resume",
    "sweep",
    "tune",
]

os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")

_HOMES = {
    "AutoClassifier": "api.estimators",
    "AutoRegressor": "api.estimators",
    "SweepSearchCV": "api.search_cv",
    "compare": "api.judging",
    "load": "api.loading",
    "refit": "api.refitting",
    "resume": "api.sweeps",
    "sweep": "api.sweeps",
    "tune": "api.sweeps",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` and `predict` pay only for what they need.
    if name not in _HOMES:
        raise AttributeError(f"module 'sweepwright' has no attribute {name!r}")
    return getattr(import_module(f"sweepwright.{_HOMES[name]}"), name)

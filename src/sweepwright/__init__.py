"""AutoML for ordinary machines: a tuned, tracked, deployable model by the deadline."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sweepwright.estimators import AutoClassifier, AutoRegressor
    from sweepwright.runner.loading import load
    from sweepwright.runner.sweeps import resume, tune

__version__ = "0.1.0"
__all__ = ["AutoClassifier", "AutoRegressor", "load", "resume", "tune"]

os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")

_HOMES = {
    "AutoClassifier": "estimators",
    "AutoRegressor": "estimators",
    "load": "runner.loading",
    "resume": "runner.sweeps",
    "tune": "runner.sweeps",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` and `predict` pay only for what they need.
    if name not in _HOMES:
        raise AttributeError(f"module 'sweepwright' has no attribute {name!r}")
    return getattr(import_module(f"sweepwright.{_HOMES[name]}"), name)

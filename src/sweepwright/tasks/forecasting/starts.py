"""The candidates that a forecast's search begins with, in order."""

from sweepwright.core.trial import Candidate

DEFAULTS = [
    "exponential_smoothing",
    "theta",
    "autoregression",
    "moving_average",
    "seasonal_naive",
    "linear",
    "lightgbm",
    "window_net",
]
FOR_COUNTS = ["tweedie", "croston"]
_LOG = {"target_transform": "log"}
_TREES = {"num_leaves": 24, "min_child_samples": 50, "colsample_bytree": 0.5}
STARTS = [
    Candidate("exponential_smoothing"),
    Candidate("linear", {"alpha": 30.0}, _LOG),
    Candidate("tweedie", _TREES),
    Candidate("lightgbm", _TREES),
    Candidate("theta"),
    Candidate("autoregression"),
    Candidate("window_net", {"log": True}),
    Candidate("autoregression", {"pooling": 10, "lags": 8}),
    Candidate("exponential_smoothing", {"log": True, "scored_on": "horizon", "half_life": 2}),
    Candidate("croston"),
    Candidate(
        "window_net",
        {
            "start": "season",
            "windows": 3,
            "width": 192,
            "layers": 2,
            "batches": 1000,
            "learning_rate": 0.004,
            "dropout": 0.1,
        },
    ),
    Candidate("moving_average", {"window": 12}),
    Candidate("autoregression", {"lags": 8, "seasons": "none", "log": True}),
    Candidate("theta", {"theta": 100, "seasons": "main"}),
    Candidate("window_net", {"start": "level", "log": True}),
    Candidate("lightgbm", _TREES | {"extra_trees": True}, _LOG),
    Candidate("exponential_smoothing", {"trend": "none", "seasons": "none"}),
    Candidate("linear", {"alpha": 30.0}),
    Candidate("seasonal_naive"),
    Candidate("autoregression", {"adjusted": False, "log": True}),
    Candidate("window_net"),
]

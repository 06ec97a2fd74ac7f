"""The user's own training code: a function, a command, or an estimator on their own folds."""

PRELOAD = (f"{__name__}.function",)

"""Forecasting."""

PRELOAD = ("lightgbm", "sklearn.linear_model", "statsmodels.tsa.api", f"{__name__}.objective")

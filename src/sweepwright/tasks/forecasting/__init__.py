"""Forecasting."""

PRELOAD = ("lightgbm", "sklearn.linear_model", f"{__name__}.objective")

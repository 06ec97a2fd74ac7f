"""Clustering."""

PRELOAD = ("sklearn.cluster", f"{__name__}.objective")

"""Metrics, and the scoring of predictions by them."""

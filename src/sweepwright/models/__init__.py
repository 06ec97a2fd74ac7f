"""Fitted models: raw rows in, answers out."""

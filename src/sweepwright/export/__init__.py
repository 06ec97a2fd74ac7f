"""Formats for shipping a model."""

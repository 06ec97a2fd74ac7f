"""Fits the encoders and steps that turn typed columns into a matrix, inside each fold."""

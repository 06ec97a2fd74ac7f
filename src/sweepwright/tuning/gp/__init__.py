"""Bayesian search by a Gaussian process, as a sampler for Optuna."""

"""Gaussian process regression, with a Matérn 5/2 kernel and a length scale for each parameter."""

import math

import numpy as np
from scipy.linalg import cholesky, lapack
from scipy.optimize import minimize
from scipy.special import erfcx, ndtr

from sweepwright.config.tuned.search import GP
from sweepwright.core.arrays import Array

_LOG_BOUNDS = {"length": (-4.0, 4.0), "variance": (-3.0, 4.0), "noise": (-12.0, 0.0)}


class GaussianProcess:
    """The posterior of `y`, which is standardised, at the `inputs`.

    `settings` holds the logarithms of each axis' length scale, the variance, and the noise's
    variance. The mean is a constant that is fitted with them, so a cluster of good trials counts
    as one, and does not make unexplored places look good.
    """

    def __init__(self, inputs: Array, y: Array, axis_of_input: Array, settings: Array) -> None:
        self._y, self._axis_of_input, self.settings = y, axis_of_input, settings
        self._lengths = np.exp(settings[:-2])[axis_of_input]
        self._variance, self.noise = np.exp(settings[-2:])
        self._scaled = inputs / self._lengths
        self._distances = _distances(self._scaled, self._scaled)
        self._covariance = self._variance * _matern(self._distances)
        self._lower = cholesky(
            self._covariance + self.noise * np.eye(len(y)), True, check_finite=False
        )
        self._whitener = lapack.dtrtri(self._lower, lower=1)[0]
        self._precision = self._whitener.T @ self._whitener
        row_sums = self._precision.sum(axis=1)
        self._mean = row_sums @ y / row_sums.sum()
        self._weights = self._precision @ (y - self._mean)

    @classmethod
    def fit(
        cls, inputs: Array, y: Array, axis_of_input: Array, start: Array | None
    ) -> GaussianProcess:
        """With the most probable settings. Those of the last fit make a quick `start`."""
        axes = int(axis_of_input[-1]) + 1
        # Distances grow with the root of the dimensions, and so must the length scales.
        centre = np.log([*[GP.length_scale * math.sqrt(axes)] * axes, 1.0, GP.noise])
        spread = np.array([*[GP.length_spread] * axes, 1.0, GP.noise_spread])

        def loss(settings: Array) -> tuple[float, Array]:
            value, slope = cls(inputs, y, axis_of_input, settings).negative_log_likelihood()
            scores = (settings - centre) / spread
            return value + scores @ scores / 2, slope + scores / spread

        bounds = [*[_LOG_BOUNDS["length"]] * axes, _LOG_BOUNDS["variance"], _LOG_BOUNDS["noise"]]
        options = {"maxfun": GP.fit_evaluations, "ftol": 1e-4}
        first = centre if start is None else start
        found = minimize(loss, first, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        return cls(inputs, y, axis_of_input, found.x)

    def negative_log_likelihood(self) -> tuple[float, Array]:
        """Its value less a constant, and its slope by each of the `settings`."""
        value = (self._y - self._mean) @ self._weights / 2 + np.log(self._lower.diagonal()).sum()
        by_covariance = (self._precision - np.outer(self._weights, self._weights)) / 2
        distances, scaled = self._distances, self._scaled
        by_square = by_covariance * (5 / 3 * self._variance) * (1 + distances) * np.exp(-distances)
        # The sum over all pairs of their squared differences, without forming the pairs.
        by_input = 2 * (
            by_square.sum(axis=1) @ scaled**2 - (scaled * (by_square @ scaled)).sum(axis=0)
        )
        by_variance = (by_covariance * self._covariance).sum()
        by_noise = self.noise * by_covariance.trace()
        return value, np.r_[np.bincount(self._axis_of_input, by_input), by_variance, by_noise]

    def predict(self, inputs: Array) -> tuple[Array, Array]:
        """The mean and the standard deviation, without the `noise`."""
        covariance = self._variance * _matern(_distances(inputs / self._lengths, self._scaled))
        explained = ((covariance @ self._whitener.T) ** 2).sum(axis=1)
        deviation = np.sqrt(np.maximum(self._variance - explained, 1e-12))
        return self._mean + covariance @ self._weights, deviation


def log_expected_improvement(mean: Array, deviation: Array, best: float) -> Array:
    """As a logarithm, which still ranks the points whose improvement would round to zero."""
    z = np.maximum((best - mean) / deviation, -1e4)
    above, below = np.maximum(z, -1), np.minimum(z, -1)
    near = np.log(above * ndtr(above) + np.exp(-(above**2) / 2) / math.sqrt(2 * math.pi))
    mills_ratio = math.sqrt(math.pi / 2) * erfcx(-below / math.sqrt(2))
    far = np.log1p(below * mills_ratio) - below**2 / 2 - math.log(2 * math.pi) / 2
    return np.log(deviation) + np.where(z > -1, near, far)


def _distances(first: Array, second: Array) -> Array:
    """Times the root of 5, as the kernel takes them."""
    squares = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    return np.sqrt(5 * np.maximum(squares, 0))


def _matern(distances: Array) -> Array:
    return (1 + distances + distances * distances / 3) * np.exp(-distances)

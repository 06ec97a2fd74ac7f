"""A network's parameters in one vector, and its gradient. With no hidden layer it is linear."""

from itertools import pairwise

import numpy as np

from sweepwright.algorithms.dense import Dense, sigmoid
from sweepwright.core.arrays import LEAST_PROBABILITY, Array, softmax

MASKS = 1 << 16
# Gates learn this many times faster than weights.
GATE_SPEED = 4.0


class Network:
    """One flat vector lets an optimizer update every layer in a few NumPy calls.

    With `gated`, each input has a learned factor, which quickly mutes columns that do not matter.
    """

    def __init__(
        self,
        sizes: list[int],
        classes: int,
        generator: np.random.Generator,
        activation: str = "relu",
        dropout: float = 0.0,
        gated: bool = False,
        dtype: type = np.float32,
    ) -> None:
        self._sizes, self._classes, self._activation = sizes, classes, activation
        self._generator, self._dropout, self._gated = generator, dropout, gated
        self._masks: Array = np.empty(0, dtype)
        self.weight_count = sum(a * b for a, b in pairwise(sizes))
        self.params: Array = np.zeros(self.weight_count + sum(sizes[1:]) + gated * sizes[0], dtype)
        self.gradient = np.zeros_like(self.params)
        self.weights, self.biases, self._gates = self._views(self.params)
        self._weight_slopes, self._bias_slopes, self._gate_slopes = self._views(self.gradient)
        for weight in self.weights if len(sizes) > 2 else []:
            weight[:] = generator.standard_normal(weight.shape) / np.sqrt(len(weight))
        self.weights[-1] *= 0.1

    def model(self, params: Array) -> Dense:
        weights, biases, gates = self._views(params.copy())
        if self._gated:
            weights[0] *= self._gate_factors(gates)
        return Dense(
            [w.copy() for w in weights], [b.copy() for b in biases], self._classes, self._activation
        )

    def backward(self, x: Array, y: Array, weight: Array | None) -> float:
        """Fills `gradient` for one batch, and returns its mean loss (half the squared error)."""
        factors = self._gate_factors(self._gates) if self._gated else None
        weights = (
            self.weights if factors is None else [self.weights[0] * factors, *self.weights[1:]]
        )
        inputs, slopes = [x], []
        for matrix, bias in zip(weights[:-1], self.biases, strict=False):
            z = inputs[-1] @ matrix
            z += bias
            output, slope = self._activate(z)
            inputs.append(output)
            slopes.append(slope)
        loss, error = self._loss(inputs[-1] @ weights[-1] + self.biases[-1], y, weight)
        ones = np.ones(len(x), x.dtype)
        for layer in range(len(weights) - 1, -1, -1):
            np.matmul(inputs[layer].T, error, out=self._weight_slopes[layer])
            np.matmul(ones, error, out=self._bias_slopes[layer])
            if layer:
                is_column = error.shape[1] == 1  # BLAS is slow for an outer product
                error = error * weights[layer].T if is_column else error @ weights[layer].T
                error *= slopes[layer - 1]
        if factors is not None:
            np.einsum("ij,ij->i", self._weight_slopes[0], self.weights[0], out=self._gate_slopes)
            self._gate_slopes *= GATE_SPEED
            self._weight_slopes[0] *= factors
        return loss

    def _activate(self, z: Array) -> tuple[Array, Array]:
        """The layer's output and its slope, both with dropout."""
        if self._activation == "relu":
            slope = (z > 0).astype(z.dtype)
            if self._dropout:
                slope *= self._mask(z)
            z *= slope
            return z, slope
        gate = sigmoid(z)
        z *= gate
        slope = 1 - gate
        slope *= z
        slope += gate
        if self._dropout:
            mask = self._mask(z)
            z *= mask
            slope *= mask
        return z, slope

    def _mask(self, z: Array) -> Array:
        """A random window into one long mask costs far less than new random numbers."""
        if len(self._masks) < z.size + MASKS:
            kept = self._generator.random(z.size + MASKS, np.float32) >= self._dropout
            self._masks = kept.astype(z.dtype) / z.dtype.type(1 - self._dropout)
        start = self._generator.integers(MASKS)
        return self._masks[start : start + z.size].reshape(z.shape)

    def _loss(self, scores: Array, y: Array, weight: Array | None) -> tuple[float, Array]:
        if self._classes > 2:
            error, rows = softmax(scores), np.arange(len(y))
            losses = -np.log(error[rows, y] + LEAST_PROBABILITY)
            error[rows, y] -= 1
        elif self._classes:
            error = sigmoid(scores) - y[:, None]
            losses = np.logaddexp(0, scores[:, 0]) - y * scores[:, 0]
        else:
            error = scores - y[:, None]
            losses = 0.5 * error[:, 0] ** 2
        if weight is not None:
            error *= weight[:, None]
            losses *= weight
        error /= len(y)
        return float(losses.sum()) / len(y), error

    @staticmethod
    def _gate_factors(gates: Array) -> Array:
        return (1 + GATE_SPEED * gates)[:, None]

    def _views(self, flat: Array) -> tuple[list[Array], list[Array], Array]:
        shapes = list(pairwise(self._sizes))
        pieces = np.split(flat, np.cumsum([a * b for a, b in shapes] + self._sizes[1:]))
        weights = [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=False)]
        return weights, pieces[len(shapes) : -1], pieces[-1]

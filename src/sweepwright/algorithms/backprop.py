"""A network's parameters in one vector, and its gradient. With no hidden layer it is linear."""

from itertools import pairwise

import numpy as np

from sweepwright.algorithms.embeddings import EmbeddingLayer
from sweepwright.config.tuned.training import TRAINING
from sweepwright.core.arrays import LEAST_PROBABILITY, Array, softmax
from sweepwright.models.predictors.base import sigmoid
from sweepwright.models.predictors.dense import Dense

WINDOWS = 1 << 16


class Network:
    """A multilayer perceptron in training, with its parameters in one flat vector.

    That lets an optimizer update every layer in a few NumPy calls.

    Parameters
    ----------
    sizes : the widths of the input, of each hidden layer and of the output.
    classes : the number of classes, or 0 for a numeric target.
    gated : gives each input a learned factor, which quickly mutes columns that do not matter.
    embedding : a periodic embedding, whose outputs are appended to the inputs.
    noise : the spread of what is added to the inputs in training, which smooths the fit.
    is_absolute : whether numbers are fitted by their absolute error, and not its square.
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
        embedding: EmbeddingLayer | None = None,
        noise: float = 0.0,
        is_absolute: bool = False,
    ) -> None:
        sizes = [sizes[0] + (embedding.width if embedding else 0), *sizes[1:]]
        self._embedding, self._noise, self._is_absolute = embedding, noise, is_absolute
        self._sizes, self._classes, self._activation = sizes, classes, activation
        self._generator, self._dropout, self._gated = generator, dropout, gated
        self._masks: Array = np.empty(0, dtype)
        self._jitters: Array = np.empty(0, dtype)
        self.weight_count = sum(a * b for a, b in pairwise(sizes))
        self._layer_count = self.weight_count + sum(sizes[1:]) + gated * sizes[0]
        self.params: Array = np.zeros(
            self._layer_count + (embedding.size if embedding else 0), dtype
        )
        self.gradient = np.zeros_like(self.params)
        self.weights, self.biases, self._gates = self._views(self.params)
        self._weight_slopes, self._bias_slopes, self._gate_slopes = self._views(self.gradient)
        if len(sizes) > 2:  # a linear model starts from zero
            for weight in self.weights:
                weight[:] = generator.standard_normal(weight.shape) / np.sqrt(len(weight))
        self.weights[-1] *= 0.1
        if embedding:
            embedding.start(self.params[self._layer_count :], generator)

    def model(self, params: Array) -> Dense:
        """A predictor with a copy of `params`, and the gates folded into its first layer."""
        weights, biases, gates = self._views(params.copy())
        if self._gated:
            weights[0] *= self._gate_factors(gates)
        embedding = None
        if self._embedding:
            embedding = self._embedding.embedding(params[self._layer_count :])
        return Dense(
            [w.copy() for w in weights],
            [b.copy() for b in biases],
            self._classes,
            self._activation,
            embedding=embedding,
        )

    def hidden(self, flat: Array) -> list[Array]:
        """Views of the hidden layers' weights, in a vector that is laid out like `params`."""
        return self._views(flat)[0][:-1]

    def backward(self, x: Array, y: Array, weight: Array | None) -> float:
        """Fills `gradient` for one batch, and returns its mean loss (half the squared error)."""
        weights, factors = self.weights, None
        if self._gated:
            factors = self._gate_factors(self._gates)
            weights = [weights[0] * factors, *weights[1:]]
        if self._noise:
            x = x + self._jitter(x)
        if self._embedding:
            x = self._embedding.forward(self.params[self._layer_count :], x)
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
        if self._embedding:
            by_embedding = weights[0][-self._embedding.width :] @ error.T
            self._embedding.backward(self.gradient[self._layer_count :], by_embedding)
        if factors is not None:
            np.einsum("ij,ij->i", self._weight_slopes[0], self.weights[0], out=self._gate_slopes)
            self._gate_slopes *= TRAINING.gate_speed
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
        if len(self._masks) < z.size + WINDOWS:
            kept = self._generator.random(z.size + WINDOWS, np.float32) >= self._dropout
            self._masks = kept.astype(z.dtype) / z.dtype.type(1 - self._dropout)
        return self._window(self._masks, z)

    def _jitter(self, x: Array) -> Array:
        if len(self._jitters) < x.size + WINDOWS:
            self._jitters = self._generator.normal(0, self._noise, x.size + WINDOWS).astype(x.dtype)
        return self._window(self._jitters, x)

    def _window(self, draws: Array, like: Array) -> Array:
        """A random window into one long draw costs far less than new random numbers."""
        start = self._generator.integers(WINDOWS)
        return draws[start : start + like.size].reshape(like.shape)

    def _loss(self, scores: Array, y: Array, weight: Array | None) -> tuple[float, Array]:
        if self._classes > 2:
            error, rows = softmax(scores), np.arange(len(y))
            losses = -np.log(error[rows, y] + LEAST_PROBABILITY)
            error[rows, y] -= 1
        elif self._classes:
            error = sigmoid(scores) - y[:, None]
            losses = np.logaddexp(0, scores[:, 0]) - y * scores[:, 0]
        else:
            error = scores - y.reshape(len(y), -1)
            if y.ndim > 1:  # some of a row's several targets may be missing
                error[np.isnan(error)] = 0
            losses = (np.abs(error) if self._is_absolute else 0.5 * error**2).mean(axis=1)
            error = np.sign(error) if self._is_absolute else error
        if weight is not None:
            error *= weight[:, None]
            losses *= weight
        error /= len(y)
        return float(losses.sum()) / len(y), error

    @staticmethod
    def _gate_factors(gates: Array) -> Array:
        return (1 + TRAINING.gate_speed * gates)[:, None]

    def _views(self, flat: Array) -> tuple[list[Array], list[Array], Array]:
        shapes = list(pairwise(self._sizes))
        pieces = np.split(
            flat[: self._layer_count], np.cumsum([a * b for a, b in shapes] + self._sizes[1:])
        )
        weights = [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=False)]
        return weights, pieces[len(shapes) : -1], pieces[-1]

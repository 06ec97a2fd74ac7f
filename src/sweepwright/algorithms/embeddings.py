"""Periodic embeddings (Gorishniy and others, 2022): numbers enter a network as learned cosines.

Arrays are by column, frequency and row. With the rows last, NumPy's inner loops are long.
"""

import numpy as np

from sweepwright.config.tuned.training import TRAINING
from sweepwright.core.arrays import Array, thinned
from sweepwright.models.predictors.embedding import PeriodicEmbedding


class EmbeddingLayer:
    """Trains `PeriodicEmbedding`, whose parameters are a slice of the network's."""

    def __init__(self, indices: Array, frequency: float) -> None:
        self._indices, self._frequency = indices, frequency
        self.width = len(indices) * TRAINING.embedding_outputs
        self.size = len(indices) * TRAINING.embedding_frequencies * (2 + TRAINING.embedding_outputs)

    def start(self, params: Array, generator: np.random.Generator) -> None:
        """Fills `params` with random initial values."""
        frequencies, phases, mix = self._views(params)
        frequencies[:] = generator.standard_normal(frequencies.shape) * self._frequency
        phases[:] = generator.uniform(-np.pi, np.pi, phases.shape)
        mix[:] = generator.standard_normal(mix.shape) / np.sqrt(TRAINING.embedding_frequencies)

    def embedding(self, params: Array) -> PeriodicEmbedding:
        """The fitted form, with a copy of `params`."""
        frequencies, phases, mix = self._views(params)
        return PeriodicEmbedding(
            self._indices, frequencies.copy(), phases.copy(), mix * TRAINING.embedding_scale
        )

    def forward(self, params: Array, x: Array) -> Array:
        """`x` with its embedding appended. Remembers the batch for `backward`."""
        embedding = self.embedding(params)
        angles = embedding.angles(x)
        cosines = np.cos(angles)
        self._batch = embedding, x, angles, cosines
        return embedding.beside(x, cosines)

    def backward(self, gradient: Array, error: Array) -> None:
        """Fills `gradient` for the last batch.

        `error` is the slope of the loss, by appended column and row.
        """
        embedding, x, angles, cosines = self._batch
        by_frequency, by_phase, by_mix = self._views(gradient)
        error = error.reshape(len(self._indices), TRAINING.embedding_outputs, len(x))
        by_mix[:] = error @ cosines.mT * TRAINING.embedding_scale
        by_angle = np.negative(embedding.mix.mT, order="C") @ error
        by_angle *= np.sin(angles, out=angles)
        np.matmul(by_angle, x.T[self._indices, :, None], out=by_frequency)
        np.matmul(by_angle, np.ones((len(x), 1), x.dtype), out=by_phase)

    def _views(self, flat: Array) -> tuple[Array, Array, Array]:
        count = len(self._indices) * TRAINING.embedding_frequencies
        per_column = TRAINING.embedding_frequencies
        frequencies, phases = flat[: 2 * count].reshape(2, -1, per_column, 1)
        mix = flat[2 * count :].reshape(-1, TRAINING.embedding_outputs, per_column)
        return frequencies, phases, mix


def embedding_layer(x: Array, frequency: float) -> EmbeddingLayer | None:
    """A layer for the columns that hold more than two values, if `frequency` asks for one."""
    if not frequency:
        return None
    steps = np.diff(np.sort(thinned(x, 2000), axis=0), axis=0) != 0
    indices = np.flatnonzero(steps.sum(axis=0) > 1)
    if 0 < len(indices) <= TRAINING.most_embedded_columns:
        return EmbeddingLayer(indices, frequency)
    return None

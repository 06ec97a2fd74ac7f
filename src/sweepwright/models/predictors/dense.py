"""The fitted form of linear models and networks: layers of weights."""

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable
from sweepwright.models.predictors.base import link, link_onnx, sigmoid
from sweepwright.models.predictors.embedding import PeriodicEmbedding


def activate(z: Array, activation: str) -> Array:
    """Applies ReLU or SiLU. May overwrite `z`."""
    if activation == "relu":
        return np.maximum(z, 0, out=z)
    return z * sigmoid(z)


@storable("predict.dense")
class Dense:
    """Fully connected layers: a network, or with one layer a linear model.

    `terms` lists, for each input, the columns whose product it is; -1 stands for a one.
    """

    weights: list[Array]
    biases: list[Array]
    classes: int
    activation: str = "relu"
    terms: Array | None = None
    embedding: PeriodicEmbedding | None = None

    def scores(self, x: Array) -> Array:
        """The last layer's output: logits, or numbers."""
        z = x if self.terms is None else products(x, self.terms)
        z = self.embedding.transform(z) if self.embedding else z
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            z = (activate(z, self.activation) if layer else z) @ weight
            z += bias
        return z

    def predict(self, x: Array) -> Array:
        """Probabilities or numbers from a forward pass."""
        # Blocks keep the hidden layers in the processor's cache.
        blocks = [self.scores(x[start : start + 1024]) for start in range(0, len(x), 1024)]
        scores = blocks[0] if len(blocks) == 1 else np.vstack(blocks)
        return link(scores.astype(float), self.classes)

    def to_onnx(self, x: Tensor) -> Tensor:
        """Adds the products, the embedding and the layers to the graph."""
        z = x.astype(self.weights[0].dtype)
        if self.terms is not None:
            padded = z.op("Pad", [0, 0, 0, 1], 1.0)
            z = padded.columns(self.terms).op("ReduceProd", [2], keepdims=0)
        z = self.embedding.to_onnx(z) if self.embedding else z
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            if layer:
                z = z * z.op("Sigmoid") if self.activation == "silu" else z.op("Relu")
            z = z.op("Gemm", weight, bias)
        return link_onnx(z.astype(float), self.classes)

    def cost(self) -> float:
        """Microseconds per row, as estimated from the layers' sizes."""
        embedding = self.embedding.phases.size / 300 if self.embedding else 0
        return embedding + sum(w.size / 20_000 + w.shape[1] / 500 for w in self.weights)


def products(x: Array, terms: Array) -> Array:
    """A column for each row of `terms`: the product of the columns that it lists."""
    padded = np.hstack([x.astype(float), np.ones((len(x), 1))])
    result = padded[:, terms[:, 0]]
    for factor in terms.T[1:]:
        result *= padded[:, factor]
    return result

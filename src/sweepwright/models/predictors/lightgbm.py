"""LightGBM's fitted trees."""

import re
import sys
import zlib
from functools import cache, cached_property
from importlib.util import find_spec
from typing import Any

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.graph import Tensor
from sweepwright.core.storable import storable
from sweepwright.models.predictors.base import link, link_onnx
from sweepwright.models.predictors.trees import Trees, floor_to_float32

ZERO = float(np.float32(1e-35))
# LightGBM loads and predicts several times as quickly as NumPy, but takes a second to import.
# In its own time: the work that pays for that, one call, and one byte of a model to be parsed.
IMPORT_MICROSECONDS, CALL_MICROSECONDS, PARSE_MICROSECONDS = 100_000, 100, 0.01
_asked = 0.0


@storable("predict.lightgbm")
class LightGBMTrees:
    """A LightGBM model, held compressed in its own text format, which later versions read."""

    text: bytes
    classes: int
    work: float

    @cached_property
    def booster(self) -> Any:
        """The LightGBM booster, loaded on first use."""
        import lightgbm

        return lightgbm.Booster(model_str=zlib.decompress(self.text).decode())

    @cached_property
    def arrays(self) -> tuple[Trees, Array]:
        """The same trees as plain arrays, and where missing values go left."""
        outputs = self.classes if self.classes > 2 else 1
        return _as_trees(zlib.decompress(self.text).decode(), outputs)

    @cached_property
    def _has_log_link(self) -> bool:
        head = zlib.decompressobj().decompress(self.text, 1000)
        return bool(re.search(rb"\nobjective=(tweedie|poisson)", head))

    def predict(self, x: Array) -> Array:
        """Probabilities or numbers. The library and the arrays give the same digits."""
        parsing = 0 if "arrays" in vars(self) else PARSE_MICROSECONDS * len(self.text)
        if _is_worth_importing(parsing + self.work * len(x)):
            threads = 1 if len(x) < 1000 else 0
            scores = self.booster.predict(x, raw_score=True, num_threads=threads).reshape(
                len(x), -1
            )
        else:
            trees, missing_left = self.arrays
            scores = trees.predict(x.astype(np.float32, copy=False), missing_left)
        return np.exp(scores) if self._has_log_link else link(scores, self.classes)

    def to_onnx(self, x: Tensor) -> Tensor:
        """Adds the trees to the graph, read straight from the text.

        onnxmltools takes many seconds, which `serve` would spend before its first answer, and it
        rounds thresholds to the nearest float32, which can be the wrong side.
        """
        trees, missing_left = self.arrays
        return link_onnx(trees.to_onnx(x, missing_left), self.classes)

    def cost(self) -> float:
        """Microseconds per row, as estimated from the trees' number and size."""
        return self.work


def _is_worth_importing(microseconds: float) -> bool:
    """Whether this process has by now asked for so much that the library's import pays."""
    global _asked
    _asked += microseconds + CALL_MICROSECONDS
    is_cheap = "sklearn" in sys.modules  # which is nearly all that LightGBM imports
    return (is_cheap or _asked > IMPORT_MICROSECONDS) and _is_installed()


@cache
def _is_installed() -> bool:
    return find_spec("lightgbm") is not None


def _as_trees(text: str, outputs: int) -> tuple[Trees, Array]:
    """Returns the trees, with splits before leaves, and where missing values go left."""

    def joined(key: str) -> Array:
        return np.array(" ".join(re.findall(rf"\n{key}=(.*)", text)).split(), dtype=float)

    leaves = joined("num_leaves").astype(int)
    sizes = 2 * leaves - 1
    roots = sizes.cumsum() - sizes
    nodes, tree_of = np.arange(sizes.sum()), np.repeat(np.arange(len(sizes)), sizes)
    first_leaves = (roots + leaves - 1)[tree_of]
    is_split = nodes < first_leaves
    children = np.column_stack([nodes, nodes])
    for side, key in enumerate(("left_child", "right_child")):
        child = joined(key).astype(int)  # a leaf is written as the complement of its number
        children[is_split, side] = np.where(
            child < 0, first_leaves[is_split] + ~child, roots[tree_of[is_split]] + child
        )
    features, thresholds, decisions = np.zeros((3, len(nodes)))
    features[is_split] = joined("split_feature")
    thresholds[is_split] = joined("threshold")
    decisions[is_split] = joined("decision_type")
    # Bit 3 says that training saw missing values, and bit 1 that they go left.
    # Other missing values count as zero.
    bits = decisions.astype(int)
    missing_left = np.where(bits & 8, (bits & 2) > 0, thresholds >= 0)
    # LightGBM reads a value this small as zero, so one on such a threshold lies to its right.
    thresholds[thresholds == -ZERO] *= 1 + 1e-9
    starts, values = np.r_[0, (~is_split).cumsum()], joined("leaf_value")
    trees = Trees(
        roots,
        features.astype(int),
        floor_to_float32(thresholds),
        children,
        starts,
        tree_of[~is_split] % outputs,
        values,
        outputs,
        int(leaves.max()),
    )
    return trees, missing_left.astype(int)

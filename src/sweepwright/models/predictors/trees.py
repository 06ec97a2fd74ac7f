"""Trees as plain arrays: a tenth the size of scikit-learn's, and independent of its version."""

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.graph import ML, Tensor
from sweepwright.core.storable import storable

BLOCK_CELLS = 100_000


def floor_to_float32(thresholds: Array) -> Array:
    """The thresholds, rounded down to float32.

    Rounding a threshold up would send the float32 just above it down the wrong branch.
    """
    narrow = thresholds.clip(-3e38, 3e38).astype(np.float32)
    return np.where(narrow > thresholds, np.nextafter(narrow, np.float32(-np.inf)), narrow)


@storable("predict.trees")
class Trees:
    """The sum of several trees. A row goes to `children[node, 0]` when it is at most the threshold.

    A leaf is its own child. Node `n` adds `values[starts[n]:starts[n + 1]]` to those `outputs`.
    """

    roots: Array
    features: Array
    thresholds: Array
    children: Array
    starts: Array
    outputs: Array
    values: Array
    width: int
    depth: int

    def predict(self, x: Array, missing_left: Array | None = None) -> Array:
        """The sum of the leaves that each row reaches. A missing value goes left, or as marked."""
        step = max(1, BLOCK_CELLS // len(self.roots))
        blocks = (x[start : start + step] for start in range(0, len(x), step))
        return np.vstack([self._predict(block, missing_left) for block in blocks])

    def _predict(self, x: Array, missing_left: Array | None) -> Array:
        cells, children = x.ravel(), self.children.ravel()
        owners = np.tile(np.arange(len(x)), len(self.roots))
        nodes, offsets = np.repeat(self.roots, len(x)), owners * x.shape[1]
        leaves, moving = nodes.copy(), np.arange(len(nodes))
        for level in range(1, self.depth + 1):
            before = nodes
            compared = cells.take(offsets + self.features.take(nodes))
            right = compared > self.thresholds.take(nodes)
            if missing_left is not None:
                right |= np.isnan(compared) > missing_left.take(nodes)
            nodes = children.take(nodes * 2 + right)
            if level % 4 == 0:  # now and then, set aside the rows that have arrived
                leaves[moving] = nodes
                still = np.flatnonzero(nodes != before)
                nodes, offsets, moving = nodes[still], offsets[still], moving[still]
                if not len(still):
                    break
        leaves[moving] = nodes
        firsts = self.starts[leaves]
        counts = self.starts[leaves + 1] - firsts
        entries = np.repeat(firsts - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
        indices = np.repeat(owners, counts) * self.width + self.outputs[entries]
        return np.bincount(indices, self.values[entries], len(x) * self.width).reshape(len(x), -1)

    def to_onnx(self, x: Tensor, missing_left: Array | None = None) -> Tensor:
        """Adds one tree-ensemble node. `missing_left` marks where missing values go left."""
        nodes = np.arange(len(self.features))
        trees = np.searchsorted(self.roots, nodes, side="right") - 1
        bases = self.roots[trees]
        is_leaf = self.children[:, 0] == nodes
        owners = np.repeat(nodes, np.diff(self.starts))
        branches = np.where(is_leaf[:, None], 0, self.children - bases[:, None])
        # Given doubles, ONNX Runtime also sums the leaves in doubles.
        return (
            x.astype(float)
            .op(
                "TreeEnsembleRegressor",
                domain=ML,
                n_targets=self.width,
                nodes_treeids=trees,
                nodes_nodeids=nodes - bases,
                nodes_featureids=self.features,
                nodes_values=self.thresholds,
                nodes_modes=np.where(is_leaf, b"LEAF", b"BRANCH_LEQ"),
                nodes_missing_value_tracks_true=missing_left,
                nodes_truenodeids=branches[:, 0],
                nodes_falsenodeids=branches[:, 1],
                target_treeids=trees[owners],
                target_nodeids=owners - bases[owners],
                target_ids=self.outputs,
                target_weights=self.values.astype(np.float32),
            )
            .astype(float)
        )

    def cost(self) -> float:
        """Microseconds per row, as estimated from the trees' number and depth."""
        return len(self.roots) * self.depth * 0.005

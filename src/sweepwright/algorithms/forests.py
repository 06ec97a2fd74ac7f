"""A decision tree, a random forest and extra trees."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from sweepwright.algorithms.base import Family, Fit, FitRequest
from sweepwright.config.tuned.training import TRAINING
from sweepwright.core.trial import Params
from sweepwright.models.predictors.trees import Trees, floor_to_float32
from sweepwright.tuning.space import COUNT, SHARE, Hyperparameter, Range


def _grow(splitter: str, bootstrap: bool, params: Params, request: FitRequest) -> Fit:
    """Tree by tree, so that the timer can stop it."""
    from sklearn import config_context
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    x, y = np.asfortranarray(request.train.x), request.train.y
    generator = np.random.default_rng(request.seed)
    options: dict[str, Any] = {
        name: value for name, value in params.items() if name != "n_estimators"
    }
    if options["min_samples_leaf"] == "auto":
        options["min_samples_leaf"] = -(-len(y) // TRAINING.most_leaves)
    if isinstance(options["max_features"], int | float):
        options["max_features"] = float(options["max_features"])  # a share, even when it is 1
    options["monotonic_cst"] = request.monotone
    kind = (
        partial(DecisionTreeClassifier, criterion="entropy")
        if request.classes
        else DecisionTreeRegressor
    )
    trees, wanted = [], params.get("n_estimators", 1)
    with config_context(skip_parameter_validation=True):
        for _ in range(wanted):
            weight = request.train.weight
            if bootstrap:
                draws = np.bincount(generator.integers(len(y), size=len(y)), minlength=len(y))
                weight = draws * (1.0 if weight is None else weight)
            tree = kind(splitter=splitter, random_state=generator.integers(2**31), **options)
            trees.append(tree.fit(x, y, sample_weight=weight, check_input=False))
            # Packing and predicting take time too.
            if request.timer.left < 0.15 * request.timer.elapsed:
                break
    adapted = {"n_estimators": (wanted, len(trees))} if request.paced else {}
    return Fit(average_of(trees, request.classes), cut_short=len(trees) < wanted, adapted=adapted)


def average_of(fitted: Sequence[Any], classes: int) -> Trees:
    """The average of scikit-learn's fitted trees, as plain arrays.

    With `classes`, their leaves hold the shares of `classes_`.
    """
    trees = [model.tree_ for model in fitted]
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    children = np.vstack([np.column_stack([t.children_left, t.children_right]) for t in trees])
    is_leaf = children[:, 0] < 0
    children = np.where(
        is_leaf[:, None],
        np.arange(len(children))[:, None],
        children + np.repeat(roots, sizes)[:, None],
    )
    owners, outputs, values = [], [], []
    for root, model, tree in zip(roots, fitted, trees, strict=True):
        leaves = np.flatnonzero(tree.children_left < 0)
        shares = tree.value[leaves, 0]
        rows, columns = np.nonzero(shares if classes else np.ones_like(shares))
        owners.append(leaves[rows] + root)
        outputs.append(model.classes_[columns] if classes else columns)
        values.append(shares[rows, columns] / len(trees))
    return Trees(
        roots.astype(np.int32),
        np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.int32),
        floor_to_float32(np.concatenate([tree.threshold for tree in trees])),
        children.astype(np.int32),
        np.searchsorted(np.concatenate(owners), np.arange(len(children) + 1)).astype(np.int32),
        np.concatenate(outputs).astype(np.int16),
        np.concatenate(values).astype(np.float32),
        max(classes, 1),
        max(tree.max_depth for tree in trees),
    )


_DEPTH = Hyperparameter(None, COUNT, words=(None,))
_FOREST = {
    "max_features": Hyperparameter(0.5, SHARE, Range(0.1, 1.0), ("sqrt", "log2")),
    "min_samples_leaf": Hyperparameter(
        "auto", COUNT, Range(1, 20, log=True, integer=True), ("auto",)
    ),
    "n_estimators": Hyperparameter(100, COUNT),
    "max_depth": _DEPTH,
}
_SEARCHED_STEPS = {
    "screening": ("none", "useful"),
    "engineered": ("none", "all"),
    "expansion": ("none", "rotation"),
}

RANDOM_FOREST = Family(
    "random_forest",
    partial(_grow, "best", True),
    _FOREST,
    searched_steps=_SEARCHED_STEPS,
    takes_monotone=True,
)
EXTRA_TREES = Family(
    "extra_trees",
    partial(_grow, "random", False),
    _FOREST,
    searched_steps=_SEARCHED_STEPS,
    takes_monotone=True,
    most_classes=TRAINING.most_forest_classes,
)
DECISION_TREE = Family(
    "decision_tree",
    partial(_grow, "best", False),
    {
        "max_depth": Hyperparameter(8, COUNT, Range(2, 16, integer=True), (None,)),
        "min_samples_leaf": Hyperparameter(5, COUNT, Range(1, 64, log=True, integer=True)),
        "max_features": Hyperparameter(None, SHARE, words=(None, "sqrt", "log2")),
    },
    takes_monotone=True,
)

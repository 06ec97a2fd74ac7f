"""Stores estimators that are not ours through skops, and decides which of them may load."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from sweepwright.core.errors import InputError
from sweepwright.core.imports import include_working_folder, parameters_of

TRUST_VARIABLE = "SWEEPWRIGHT_TRUST"
_TREE = "sklearn.tree._tree.Tree"
_BINNED_TREE = "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"
# Exact names, since a module also holds whatever it imports.
_SKLEARN_PARTS = {
    _TREE,
    _BINNED_TREE,
    "numpy.dtype",
    "sklearn._loss.loss.HalfTweedieLoss",
    "sklearn._loss.loss.HalfTweedieLossIdentity",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
}


def dump_foreign(objects: list[Any]) -> bytes:
    """Returns `objects` as the bytes of a skops file."""
    import skops.io

    try:
        return skops.io.dumps(objects)
    except Exception as error:  # a user's own estimator may hold anything
        raise InputError(
            f"A model cannot be stored without pickle ({error}). "
            "Keep only arrays, numbers and estimators in your own estimator's attributes."
        ) from error


def load_foreign(content: bytes, trust: Iterable[str], path: Path, ours: Iterable[str] = ()) -> Any:
    """Opens the `content` of a skops file, if each type is trusted by skops, us or the user."""
    import skops.io

    trusted = [*ours, "scipy.sparse._csr.csr_array"]
    with suppress(skops.io.exceptions.UntrustedTypesFoundException):
        return _with_new_parameters(skops.io.loads(content, trusted=trusted))
    others = [name for name in foreign_types(content) if name not in trusted]
    _require_trust(others, [*trust, *os.environ.get(TRUST_VARIABLE, "").split(",")], path)
    loaded = skops.io.loads(content, trusted=trusted + others)
    _refuse_broken_trees(loaded, path)
    return _with_new_parameters(loaded)


def foreign_types(content: bytes) -> list[str]:
    """The types in a skops file that load only if they are named."""
    import skops.io

    return skops.io.get_untrusted_types(data=content)


def _require_trust(types: Sequence[str], named: Sequence[str], path: Path) -> None:
    """A class that the user `named` also vouches for what its top-level package defines."""
    packages = {_package(name) for name in named if name} - {"builtins", "sweepwright"}
    if packages:
        include_working_folder()
    strangers = [
        name
        for name in types
        if name not in named and name not in _SKLEARN_PARTS and not _is_from(name, packages)
    ]
    if strangers:
        raise InputError(
            f"{path} holds types that are not on the trusted list, "
            "and loading them runs their code. "
            f"If they are yours, name them: --trust {','.join(strangers)} "
            f"(in Python, load(..., trust={strangers}); elsewhere, {TRUST_VARIABLE})."
        )


def _refuse_broken_trees(content: Any, path: Path) -> None:
    """scikit-learn follows a tree's indices without a check, so bad ones would crash it."""
    for part, columns in _parts(content):
        name = f"{type(part).__module__}.{type(part).__name__}"
        if name in (_TREE, _BINNED_TREE) and not _is_sound(part, columns):
            raise InputError(f"{path} holds a tree that is damaged. Export the model again.")


def _with_new_parameters(content: Any) -> Any:
    """Gives each of scikit-learn's estimators the defaults that it gained since it was stored.

    Without them it cannot be cloned, and so not fitted again.
    """
    from sklearn.base import BaseEstimator

    for part, _ in _parts(content):
        if isinstance(part, BaseEstimator) and _package(type(part).__module__) == "sklearn":
            for name, parameter in parameters_of(type(part)).items():
                if parameter.default is not parameter.empty and not hasattr(part, name):
                    setattr(part, name, parameter.default)
    return content


def _package(name: str) -> str:
    return name.replace(":", ".").partition(".")[0]


def _is_from(name: str, packages: set[str]) -> bool:
    return _package(name) in packages and _package(resolve_name(name).__module__) in packages


def _parts(content: Any) -> Iterator[tuple[Any, float]]:
    """Every object inside, with the columns that the nearest estimator around it is given."""
    pending, seen = [(content, np.inf)], set()
    while pending:
        part, columns = pending.pop()
        if (id(part), columns) in seen:
            continue
        seen.add((id(part), columns))
        yield part, columns
        if isinstance(part, np.ndarray):
            inner = list(part.flat) if part.dtype == object else []
        elif isinstance(part, list | tuple | set):
            inner = list(part)
        else:
            fields = part if isinstance(part, dict) else getattr(part, "__dict__", {})
            inner = [] if isinstance(part, type) else list(fields.values())
            columns = fields.get("n_features_in_", columns)
        pending += [(item, columns) for item in inner]


def _is_sound(tree: Any, columns: float) -> bool:
    if hasattr(tree, "nodes"):
        nodes = tree.nodes
        is_split = nodes["is_leaf"] == 0
        left, right, features = nodes["left"], nodes["right"], nodes["feature_idx"]
        bitsets = nodes["bitset_idx"][nodes["is_categorical"] != 0]
        if (bitsets >= len(tree.raw_left_cat_bitsets)).any():
            return False
    elif 0 < tree.node_count <= tree.capacity:
        left, right, features = tree.children_left, tree.children_right, tree.feature
        is_split = left != -1
    else:
        return False
    indices = np.arange(len(left))
    # Children come after their parent, so that no path goes round.
    is_fine = (indices < np.minimum(left, right)) & (np.maximum(left, right) < len(indices))
    is_fine &= (features >= 0) & (features < columns) & np.isfinite(columns)
    return len(indices) > 0 and bool(is_fine[is_split].all())

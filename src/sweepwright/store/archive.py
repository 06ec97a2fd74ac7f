"""Stores objects without pickle, through skops, and loads only the types on a fixed list."""

import json
import os
import zipfile
from collections.abc import Iterable
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

from sweepwright import __version__
from sweepwright.core.errors import InputError
from sweepwright.core.files import drafted
from sweepwright.core.storable import STORABLE
from sweepwright.store.trust import TRUST_VARIABLE, refuse_broken_trees, require_trust

FORMAT_VERSION = 1
STAMP = "sweepwright.json"
STAMPED_LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "lightgbm", "skops")
# Importing these registers every storable type.
_MODULES = ("models.supervised", "models.clustering", "models.forecasting", "algorithms.registry")


def library_versions(extras: Iterable[str] = ()) -> dict[str, str]:
    return {name: metadata.version(name) for name in STAMPED_LIBRARIES} | {
        name: import_module(name).__version__ for name in extras
    }


def dump(content: Any, path: Path, extras: Iterable[str] = ()) -> None:
    import skops.io

    stamp = {
        "format": FORMAT_VERSION,
        "sweepwright": __version__,
        "libraries": library_versions(extras),
    }
    with drafted(path) as draft:
        with draft.open("wb") as file:
            try:
                skops.io.dump(content, file)
            except OSError:
                raise
            except Exception as error:
                raise InputError(
                    f"A model cannot be stored without pickle ({error}). "
                    "Keep only arrays, numbers and estimators in your own estimator's attributes."
                ) from error
        with zipfile.ZipFile(draft, "a") as archive:
            archive.writestr(STAMP, json.dumps(stamp))


def read_stamp(path: Path) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            stamp = json.loads(archive.read(STAMP))
    except (OSError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} is not a Sweepwright model, or is damaged. Export it again."
        ) from error
    check_format(stamp, path)
    return stamp


def check_format(stamp: dict[str, Any], path: Path) -> None:
    if stamp["format"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {stamp['format']}, "
            f"and this Sweepwright reads up to {FORMAT_VERSION}. "
            f"Install Sweepwright {stamp.get('sweepwright', '')} or later."
        )


def load(path: Path, trust: Iterable[str] = ()) -> Any:
    """Naming a class in `trust` also trusts the other types of its top-level package."""
    import skops.io

    stamp = read_stamp(path)
    for module in _MODULES:
        import_module(f"sweepwright.{module}")
    trusted = [f"{kind.__module__}.{kind.__name__}" for kind in STORABLE]
    trusted.append("scipy.sparse._csr.csr_array")
    try:
        try:
            return skops.io.load(path, trusted=trusted)
        except skops.io.exceptions.UntrustedTypesFoundException:
            others = [
                name for name in skops.io.get_untrusted_types(file=path) if name not in trusted
            ]
        require_trust(others, [*trust, *os.environ.get(TRUST_VARIABLE, "").split(",")], path)
        refuse_broken_trees(content := skops.io.load(path, trusted=trusted + others), path)
        return content
    except InputError:
        raise
    except Exception as error:
        pins = " ".join(f"{name}=={version}" for name, version in stamp["libraries"].items())
        raise InputError(
            f"{path} does not load here ({type(error).__name__}: {error}). "
            "It was saved by Sweepwright "
            f"{stamp['sweepwright']}. Install that, any package of your own that it uses, and: "
            f"pip install {pins}"
        ) from error

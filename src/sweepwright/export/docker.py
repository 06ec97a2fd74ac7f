"""Writes a folder from which an image of the server can be built."""

import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from sweepwright.store import archive
from sweepwright.store.own_modules import own_sources
from sweepwright.store.package import package_files

# What the server imports, whatever its model.
SERVER = (
    "httptools",
    "joblib",
    "numpy",
    "pandas",
    "prometheus-client",
    "psutil",
    "pydantic",
    "starlette",
    "uvicorn",
)


def write_image_folder(model: Any, model_file: Path) -> None:
    """Writes a Dockerfile, the requirements and this package beside the model's file."""
    folder, is_onnx = model_file.parent, model_file.suffix == ".onnx"
    trusted = [] if is_onnx else archive.untrusted_types(model_file)
    sources = dict(package_files()) | own_sources(trusted)
    for name, content in sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    libraries = [*SERVER, *(["onnxruntime"] if is_onnx else _libraries(model, model_file))]
    pins = sorted(f"{name}=={metadata.version(name)}\n" for name in libraries)
    (folder / "requirements.txt").write_text("".join(pins), encoding="utf-8")
    templates = Environment(
        loader=PackageLoader("sweepwright.export"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    python = ".".join(map(str, sys.version_info[:2]))
    dockerfile = templates.get_template("Dockerfile.jinja").render(
        python=python, model=model_file.name, trusted=trusted
    )
    (folder / "Dockerfile").write_text(dockerfile, encoding="utf-8")


def _libraries(model: Any, model_file: Path) -> set[str]:
    """What a model that has no ONNX form needs."""
    distributions = metadata.packages_distributions()
    needed = {distributions[module][0] for module in model.about.get("extras", [])}
    if any(text.embedder for text in model.schema.texts):
        needed.add("onnxruntime")
    if model.schema.texts:
        needed.add("scipy")
    if archive.has_foreign(model_file):
        needed |= {"scikit-learn", "skops"}
        packages = {name.partition(".")[0] for name in archive.untrusted_types(model_file)}
        needed |= {distributions[name][0] for name in packages & distributions.keys()}
    if getattr(getattr(model, "layout", None), "holidays", None):
        needed.add("holidays")
    return needed

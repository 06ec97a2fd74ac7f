"""Reads pipeline files, with `extends` and overrides, and explains what is wrong in them."""

import io
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.constructor import SafeConstructor

from sweepwright.config.own_estimators import algorithm_table, as_plain_data
from sweepwright.config.pipeline import Pipeline, Tracking
from sweepwright.core.errors import InputError, suggestion
from sweepwright.core.files import is_stream
from sweepwright.core.secrets import public_uri

MAX_BYTES = 2**20
MAX_VALUES = 100_000
MAX_DEPTH = 20
Tree = dict[str, Any]


class _Decimal(float):
    """A number that remembers its spelling, since `1.10` may be a category."""

    source: str


class _Constructor(SafeConstructor):
    def integer(self, node: Any) -> Any:
        return node.value if re.fullmatch(r"0\d+", node.value) else self.construct_yaml_int(node)

    def decimal(self, node: Any) -> _Decimal:
        number = _Decimal(self.construct_yaml_float(node))
        number.source = node.value
        return number


_Constructor.add_constructor("tag:yaml.org,2002:int", _Constructor.integer)
_Constructor.add_constructor("tag:yaml.org,2002:float", _Constructor.decimal)
_Constructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)


def load_pipeline(source: str | Path | Mapping[str, Any] | None, *overrides: Tree) -> Pipeline:
    """Returns the validated pipeline of a file or a mapping, with `overrides` on top.

    Paths in the result are absolute.
    """
    if isinstance(source, str | Path):
        tree = read_pipeline_file(Path(source))
    else:
        tree = _extended(dict(source or {}), Path.cwd(), ())
    for layer in overrides:
        if isinstance(named := layer.get("algorithms"), list | str):
            # Naming algorithms chooses among them, and keeps what the file says of each.
            spaces = algorithm_table(tree.pop("algorithms", None))
            spaces = spaces if isinstance(spaces, dict) else {}
            chosen = algorithm_table(named)
            chosen = chosen if isinstance(chosen, dict) else dict.fromkeys(map(str, chosen))
            kept = {name: given or spaces.get(name) for name, given in chosen.items()}
            layer = layer | {"algorithms": kept}
        tree = overridden(tree, _anchored(layer, Path.cwd()))
    for name in ("steps", "algorithms", "parameters"):
        tree[name] = _plain(tree.get(name))
    return validated(Pipeline, {key: value for key, value in tree.items() if value is not None})


def parse_overrides(assignments: Iterable[str]) -> Tree:
    """Turns `dotted.key=value` texts into a tree."""
    tree: Tree = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--set takes dotted.key=value, such as search.seed=1, not {key!r}.")
        is_mark = len(text) == 1 and not text.isalnum()
        is_sql = key.strip() == "data.query" and not text.startswith(("'", '"'))
        value = text if is_mark or is_sql else _parse(text, f"--set {key}")
        tree = overridden(tree, nested(key.strip(), "\t" if value in ("\\t", "tab") else value))
    return tree


def plain_parameters(parameters: Mapping[str, Any]) -> Tree:
    """A Python caller's parameters as a pipeline file would hold them, which a run must store."""

    def plain(value: Any) -> Any:
        if isinstance(value, range):
            return list(value)
        if isinstance(value, Path):
            return str(value)
        if hasattr(value, "tolist") and getattr(value, "ndim", 2) < 2:
            return value.tolist()
        raise InputError(
            f"A parameter holds a {type(value).__name__}, and a run records only numbers, texts "
            "and lists. List names, and look the objects up in your own code; bind data to a "
            "function with functools.partial. SweepSearchCV takes any object."
        )

    return json.loads(json.dumps(dict(parameters), default=plain))


def nested(dotted_key: str, value: Any) -> Tree:
    """Turns a dotted key and its value into a tree: `a.b` and 1 give `{"a": {"b": 1}}`."""
    for part in reversed(dotted_key.split(".")):
        value = {part: value}
    return value


def overridden(base: Tree, over: Tree) -> Tree:
    """Merges as `merged` does, but setting one algorithm keeps the others in a list of them."""
    if isinstance(over.get("algorithms"), dict) and "algorithms" in base:
        base = base | {"algorithms": algorithm_table(base["algorithms"])}
    return merged(base, over)


def merged(base: Tree, over: Tree) -> Tree:
    """Returns `base` with `over` merged into it, recursively. `over` wins a conflict."""
    result = dict(base)
    for key, value in over.items():
        # A range replaces a range whole, or its `log` would leak into the new one.
        whole = isinstance(value, dict) and {"low", "high"} <= value.keys()
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if both and not whole else value
    return result


def validated[S: BaseModel](section: type[S], tree: Any, where: str = "") -> S:
    """Returns `tree` as a `section`, or raises `InputError` with up to five faults.

    `where` is the dotted key of the section, for the messages.
    """
    try:
        return section.model_validate(tree)
    except ValidationError as error:
        faults = [_explain(section, fault, where) for fault in error.errors()[:5]]
        raise InputError("\n".join(faults)) from None


def shareable(pipeline: Pipeline) -> Tree:
    """The resolved pipeline as plain data, without credentials."""
    plain_parameters(as_plain_data(pipeline.algorithms))  # refuses what a run cannot record
    tree = pipeline.model_dump(mode="json")
    for section, key in (("tracking", "uri"), ("search", "dask"), ("data", "path")):
        tree[section][key] = tree[section][key] and public_uri(tree[section][key])
    return tree


def portable(pipeline: Pipeline) -> Tree:
    """The settings that shape a model, with no path or address, which a model must not carry."""
    local = {
        "data": {"path", "query", "test"},
        "search": {"dask", "worker_env"},
        "tracking": {*Tracking.model_fields},
    }
    return pipeline.model_dump(exclude=local)


def to_yaml(tree: Tree) -> str:
    """Returns a tree as block-style YAML, with its keys in their order."""
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style = False
    yaml.representer.sort_base_mapping_type_on_output = False
    text = io.StringIO()
    yaml.dump(tree, text)
    return text.getvalue()


def read_pipeline_file(path: Path, chain: tuple[Path, ...] = ()) -> Tree:
    """Returns a pipeline file's tree, merged over those of the files that it extends.

    `chain` holds the files that led to this one, to detect loops.
    """
    if path.resolve() in chain or len(chain) > MAX_DEPTH:
        raise InputError(
            f"{path} extends itself, or through over {MAX_DEPTH} files. Break the loop."
        )
    if not path.is_file():
        named_by = f", which {chain[-1]} extends," if chain else ""
        raise InputError(f"The pipeline file {path}{named_by} does not exist. Check the path.")
    is_table = path.suffix.lower() in (".csv", ".tsv", ".gz", ".parquet", ".xlsx", ".jsonl")
    if is_table or path.stat().st_size > MAX_BYTES:
        raise InputError(
            f"{path} is not a pipeline file (YAML, under 1 MB). A table goes in --data."
        )
    tree = _parse(path.read_bytes(), str(path)) or {}
    if not isinstance(tree, dict):
        raise InputError(f"{path} must hold sections such as `data:`. A table goes in --data.")
    return _extended(tree, path.resolve().parent, (*chain, path.resolve()))


def _extended(tree: Tree, folder: Path, chain: tuple[Path, ...]) -> Tree:
    parents = tree.pop("extends", None) or []
    base: Tree = {}
    for parent in parents if isinstance(parents, list) else [parents]:
        base = merged(base, read_pipeline_file(folder / str(parent), chain))
    return merged(base, _anchored({k: v for k, v in tree.items() if v is not None}, folder))


def _anchored(tree: Tree, folder: Path) -> Tree:
    for name, keys in (("data", ("path", "test")), ("objective", ("folder",))):
        if isinstance(section := tree.get(name), dict):
            paths = {
                key: (folder / Path(section[key]).expanduser()).resolve()
                for key in keys
                if isinstance(section.get(key), str | Path) and not is_stream(section[key])
            }
            tree = tree | {name: section | paths}
    return tree


def _parse(text: str | bytes, origin: str) -> Any:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    try:
        tree = yaml.load(text)
    except (YAMLError, RecursionError) as error:
        # The parser's own message quotes the line, which may hold a password.
        mark = getattr(error, "problem_mark", None)
        position = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        problem = getattr(error, "problem", None) or "save it as UTF-8 text, and nest it less"
        raise InputError(f"{origin} is not valid YAML{position}: {problem}.") from None
    _refuse_oversized(tree, origin)
    return tree


def _refuse_oversized(tree: Any, origin: str) -> None:
    """Aliases let a small file stand for a huge or endless tree."""
    pending, seen = [(tree, 0)], 0
    while pending:
        node, depth = pending.pop()
        seen += 1
        if seen > MAX_VALUES or depth > MAX_DEPTH:
            raise InputError(f"{origin} holds over {MAX_VALUES:,} values or {MAX_DEPTH} levels.")
        if isinstance(node, dict | list):
            children = node.values() if isinstance(node, dict) else node
            pending.extend((child, depth + 1) for child in children)


def _plain(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _plain(value) for key, value in node.items()}
    if isinstance(node, list | tuple):
        return [_plain(value) for value in node]
    return float(node) if isinstance(node, _Decimal) else node


def _explain(section: type[BaseModel], fault: Any, where: str) -> str:
    path = [str(part) for part in fault["loc"]]
    key = ".".join(filter(None, [where, *path]))
    if fault["type"] == "extra_forbidden":
        for part in path[:-1]:
            annotation: Any = section.model_fields[part].annotation
            section = (get_args(annotation) or (annotation,))[0]
        return f"Unknown key {key!r}. {suggestion(path[-1], section.model_fields)}"
    if fault["type"] == "missing":
        return f"{key} is not set. Add it to the pipeline file, or pass --set {key}=VALUE."
    message = fault["msg"].removeprefix("Value error, ")
    value = fault["input"]
    found = "" if isinstance(value, dict | list) else f" is {public_uri(repr(value))}"
    return f"{key}{found}: {message[0].lower()}{message[1:]}."

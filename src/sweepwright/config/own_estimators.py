"""The user's own estimators in `algorithms`: classes and instances, named or given as objects."""

from collections.abc import Mapping, Sequence
from typing import Any

from sweepwright.core.imports import import_object, parameters_of

STORED = "stored"


def algorithm_table(value: Any) -> Any:
    """Names or estimators, in a list or with commas between, as a mapping by name."""
    if isinstance(value, str):
        value = [name.strip() for name in value.split(",") if name.strip()]
    if isinstance(value, list | tuple) and all(isinstance(v, str) or _can_fit(v) for v in value):
        value = _by_name(value)
    if not isinstance(value, dict):
        return value
    return {name: {"class": given} if _can_fit(given) else given for name, given in value.items()}


def _can_fit(value: Any) -> bool:
    return hasattr(value, "fit")


def _by_name(algorithms: Sequence[Any]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for each in algorithms:
        if isinstance(each, str):
            table[each] = None
        else:
            name = getattr(each, "__name__", type(each).__name__)
            table[f"{name}_{len(table) + 1}" if name in table else name] = each
    return table


def source_key(name: str, given: Mapping[str, Any]) -> str | None:
    """The key that names the estimator. Once a class is named, `estimator` is a hyperparameter."""
    if "class" in given:
        return "class"
    return "estimator" if "estimator" in given and "." not in name else None


def own_source(name: str, given: Mapping[str, Any] | None) -> Any:
    """The import path or the object of an algorithm of the user's, or None for one of ours."""
    if given and (key := source_key(name, given)):
        return given[key]
    return name if "." in name else None


def own_estimator(name: str, given: Mapping[str, Any] | None) -> Any:
    """Its class or its instance, or None for an algorithm of ours."""
    source = own_source(name, given)
    return import_object(source) if isinstance(source, str) else source


def takes_frame(name: str, given: Mapping[str, Any] | None) -> bool:
    """Whether it asks for the frame, by its `frame` key or by picking columns itself."""
    if (estimator := own_estimator(name, given)) is None:
        return False
    is_class = isinstance(estimator, type)
    if given and "frame" in given and not (is_class and "frame" in parameters_of(estimator)):
        return bool(given["frame"])
    parts = [] if is_class else _parts_of(estimator)
    return any(hasattr(part, "transformers") for part in parts)


def objects_in(algorithms: Mapping[str, Any]) -> dict[str, Any]:
    """The estimators that were given as objects, by the algorithm's name."""
    sources = {name: own_source(name, given) for name, given in algorithms.items()}
    return {name: source for name, source in sources.items() if _can_fit(source)}


def with_objects(algorithms: Mapping[str, Any], objects: Mapping[str, Any]) -> dict[str, Any]:
    """`algorithms`, with these in the place of their estimators."""
    return {
        name: given | {source_key(name, given): objects[name]} if name in objects else given
        for name, given in algorithms.items()
    }


def as_plain_data(algorithms: Mapping[str, Any]) -> dict[str, Any]:
    """An object goes by the names of its types. A run keeps the object in a file of its own."""
    objects = objects_in(algorithms).items()
    return with_objects(algorithms, {name: {STORED: _type_names(each)} for name, each in objects})


def own_classes(algorithms: Mapping[str, Any]) -> list[str]:
    """The import paths of the user's types, which a sweep can trust since it runs them anyway."""
    names = []
    for name, given in as_plain_data(algorithms).items():
        source = own_source(name, given)
        if isinstance(source, str):
            names += [source, *_type_names(own_estimator(name, given))]
        elif isinstance(source, dict):
            names += source.get(STORED, [])
    return list(dict.fromkeys(names))


def _parts_of(estimator: Any) -> list[Any]:
    is_nested = hasattr(estimator, "get_params") and not isinstance(estimator, type)
    return [estimator, *(estimator.get_params().values() if is_nested else [])]


def _type_names(estimator: Any) -> list[str]:
    parts = (part for part in _parts_of(estimator) if _can_fit(part) or callable(part))
    kinds = (part if hasattr(part, "__qualname__") else type(part) for part in parts)
    return sorted({f"{kind.__module__}.{kind.__qualname__}" for kind in kinds})

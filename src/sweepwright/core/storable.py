"""Tags the classes that a model file may hold, so that they can move or be renamed."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, dataclass_transform

Fields = dict[str, Any]
Upgrade = Callable[[Fields, int], Fields]
"""From a part's fields and the version that they were stored in, to those of today's version."""


@dataclass(frozen=True)
class StoredKind:
    """A class, and the name and version that it has in a file."""

    cls: type
    tag: str
    version: int
    upgrade: Upgrade | None


KINDS_BY_TAG: dict[str, StoredKind] = {}
KINDS_BY_CLASS: dict[type, StoredKind] = {}


@dataclass_transform(eq_default=False)
def storable[T](
    tag: str, version: int = 1, upgrade: Upgrade | None = None
) -> Callable[[type[T]], type[T]]:
    """Makes a dataclass that can be stored. Its tag and its fields are a stored format.

    Parameters
    ----------
    tag : its name in a file, which never changes.
    version : to be raised when a field is added, renamed or changes its meaning.
    upgrade : brings the fields of any earlier version up to this one.
    """

    def register(cls: type[T]) -> type[T]:
        KINDS_BY_TAG[tag] = KINDS_BY_CLASS[cls] = StoredKind(cls, tag, version, upgrade)
        cls.__getstate__ = stored_fields  # type: ignore[method-assign,assignment]
        return dataclass(eq=False, repr=False)(cls)

    return register


def stored_fields(instance: Any) -> Fields:
    """An object's fields by name, without cached properties, which are rebuilt on first use."""
    return {field.name: getattr(instance, field.name) for field in fields(instance)}


def restore(tag: str, version: int, values: Fields) -> Any:
    """Makes the object that a stored part stands for."""
    kind = KINDS_BY_TAG.get(tag)
    if kind is None or version > kind.version:
        raise LookupError(f"version {version} of the part {tag!r} is unknown")
    if version < kind.version:
        assert kind.upgrade is not None
        values = kind.upgrade(values, version)
    return kind.cls(**values)

"""The fixed list of this package's types that a model file may hold."""

from dataclasses import dataclass, fields
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")
STORABLE: list[type] = []


@dataclass_transform(eq_default=False)
def storable(cls: type[T]) -> type[T]:
    """Makes a dataclass that loading trusts. Its module, name and fields are a stored format."""
    STORABLE.append(cls)
    if "__getstate__" not in vars(cls):
        cls.__getstate__ = stored_fields  # type: ignore[method-assign,assignment]
    return dataclass(eq=False, repr=False)(cls)


def stored_fields(instance: Any) -> dict[str, Any]:
    """Leaves out cached properties, which are rebuilt on first use."""
    return {field.name: getattr(instance, field.name) for field in fields(instance)}

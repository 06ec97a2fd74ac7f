"""A cache with a bound on its memory."""

import threading
from collections.abc import Callable, Hashable
from typing import Any

# A Dask worker runs several fits in threads.
_LOCK = threading.Lock()


class BoundedCache:
    """Keeps the values that were made last, up to `most_bytes` in all."""

    def __init__(self, most_bytes: float) -> None:
        self._most_bytes = most_bytes
        self._entries: dict[Hashable, tuple[Any, float]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        # It travels empty, since another thread may be filling it.
        return type(self), (self._most_bytes,)

    def get[T](self, key: Hashable, make: Callable[[], T], size: Callable[[T], float]) -> T:
        """The value that is kept under `key`, or else a new one, whose bytes `size` tells."""
        if (entry := self._entries.get(key)) is not None:
            return entry[0]
        value = make()
        with _LOCK:
            self._entries[key] = value, size(value)
            while sum(size for _, size in self._entries.values()) > self._most_bytes:
                del self._entries[next(iter(self._entries))]
        return value

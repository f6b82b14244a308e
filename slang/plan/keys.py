"""Keys made from content, so that equal work is found wherever and whenever it is asked for."""

from __future__ import annotations

import dataclasses
import functools
from typing import Any

import numpy as np
import xxhash

from slang.declare import Declaration


class Keyed:
    """Something that already knows its key."""

    __slots__ = ()
    key: str


@functools.cache
def _compared_fields(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in dataclasses.fields(kind) if field.compare)


class Keys:
    """Remembers each object's key, so a table is read once however many tasks use it."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Any, str]] = {}

    def of(self, *values: Any) -> str:
        return xxhash.xxh3_128_hexdigest(self._text(values).encode("utf-8", "surrogatepass"))

    def _text(self, value: Any) -> str:
        if value is None or isinstance(value, str | int | float):
            return repr(value)
        if isinstance(value, Keyed):
            return value.key
        if isinstance(value, tuple | list):
            return repr(value) if set(map(type, value)) == {str} else f"({','.join(map(self._text, value))})"
        if isinstance(value, dict):
            return self._text(list(value.items()))
        if id(value) not in self._known:
            self._known[id(value)] = value, self._object(value)
        return self._known[id(value)][1]

    def _object(self, value: Any) -> str:
        if isinstance(value, np.ndarray):
            return self.of(
                value.dtype.str, value.shape, xxhash.xxh3_128_hexdigest(np.ascontiguousarray(value).data)
            )
        if isinstance(value, Declaration):
            return self.of(value.kind, value.name, value.identity)
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            kind: Any = type(value)
            return self.of(kind.__name__, *(getattr(value, name) for name in _compared_fields(kind)))
        return f"{value.__module__}.{value.__qualname__}"

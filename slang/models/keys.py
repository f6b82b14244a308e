"""This module makes keys from content, so that equal work is recognised wherever it is asked for."""

from __future__ import annotations

import dataclasses
import functools
from typing import Any

import numpy as np
import xxhash

from slang.core.declaration import Declaration
from slang.core.jobs import Keyed
from slang.data.expressions.functions import FUNCTIONS
from slang.data.table import Array, Column
from slang.formula.layout import Layout
from slang.syntax import tree

_SPELT_OUT = {type(None), bool, int, float, str}


@functools.cache
def _compared_fields(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in dataclasses.fields(kind) if field.compare)


class Keys:
    """`Keys` computes and remembers each object's key, so a table is hashed once however many jobs use it."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Any, str]] = {}

    def of(self, *values: Any) -> str:
        return xxhash.xxh3_128_hexdigest(self._text(values).encode("utf-8", "surrogatepass"))

    def _text(self, value: Any) -> str:
        kind = type(value)
        if kind in _SPELT_OUT:
            return repr(value)
        if kind is tuple or kind is list:
            return (
                repr(tuple(value))
                if _SPELT_OUT.issuperset(map(type, value))
                else f"({','.join(map(self._text, value))})"
            )
        if kind is tree.Name:
            return f"Name({value.name!r})"
        if kind is dict:
            return self._text([*value, *value.values()])
        if isinstance(value, Keyed):
            return value.key
        if id(value) not in self._known:
            self._known[id(value)] = value, self._object(value)
        return self._known[id(value)][1]

    def _object(self, value: Any) -> str:
        if isinstance(value, Column):
            zone = f"{value.zone.name}{_digest(value.offsets)}" if value.zone else ""
            # Notation bears only on reading, for which a column with no rows stands as the type.
            content = _digest(value.values) if len(value) else value.notation
            levels = _texts_digest(value.levels) if value.levels else ""
            return f"{value.kind}{levels}{value.declared}{value.ordered}{content}{zone}"
        if isinstance(value, np.ndarray):
            return f"{value.dtype.str}{value.shape}{_digest(value)}"
        if isinstance(value, tree.Node):
            # An expression holds only the names of its functions, and an outsider's code may change.
            text = repr(value)
            return self.of(text, *sorted(f.identity for name, f in FUNCTIONS.added.items() if name in text))
        if isinstance(value, Layout):
            plain = [[tuple(vars(each).values()) for each in part] for part in (value.variables, value.terms)]
            return self.of(repr((plain, dataclasses.replace(value, variables=(), terms=()))))
        if isinstance(value, str | int | float):
            return self.of(repr(value))
        if isinstance(value, Declaration):
            return self.of(value.kind, value.name, value.identity)
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            kind: Any = type(value)
            return self.of(kind.__name__, *(getattr(value, name) for name in _compared_fields(kind)))
        return f"{value.__module__}.{value.__qualname__}"


def _digest(array: Array) -> str:
    return xxhash.xxh3_128_hexdigest(np.ascontiguousarray(array).data)


def _texts_digest(texts: tuple[str, ...]) -> str:
    joined = "\0".join(texts)
    whole = f"{len(texts)} {joined}" if joined.count("\0") < len(texts) else repr(texts)
    return xxhash.xxh3_128_hexdigest(whole.encode("utf-8", "surrogatepass"))

"""Plain data as a JSON tree and a run of array bytes, and back.

Decoding makes only slang's own frozen dataclasses, and checks each field against its declared type.
"""

from __future__ import annotations

import dataclasses
import functools
import importlib
import math
import re
import types
import typing
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Union

import numpy as np

from slang.errors import Span

_ALIGNMENT = 16
_CLASS_NAME = re.compile(r"(slang(?:\.(?!__|api\b|cli\b|repl\b|lsp\b|magic\b)\w+)+):(\w+)")
_DTYPE = re.compile(r"[<|](f[48]|[iu][1248]|b1)")


class NotPlain(TypeError):
    """A value holds something that is not plain data, such as another library's estimator."""


class Encoder:
    def __init__(self) -> None:
        self.chunks: list[Any] = []
        self.size = 0
        self._arrays: dict[int, tuple[Any, dict[str, Any]]] = {}

    def tree(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"number": str(value)}
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, np.ndarray):
            if id(value) not in self._arrays:
                self._arrays[id(value)] = value, self._array(value)
            return self._arrays[id(value)][1]
        if isinstance(value, tuple | list):
            return [self.tree(each) for each in value]
        if isinstance(value, dict):
            return {"entries": [[self.tree(key), self.tree(each)] for key, each in value.items()]}
        name = f"{type(value).__module__}:{type(value).__qualname__}"
        if not (dataclasses.is_dataclass(value) and _CLASS_NAME.fullmatch(name)):
            raise NotPlain(name)
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}
        # A place in a spec means nothing without that spec.
        kept = {field: self.tree(each) for field, each in fields.items() if not isinstance(each, Span)}
        return {"class": name, "fields": kept}

    def _array(self, array: Any) -> dict[str, Any]:
        array = array.astype(array.dtype.newbyteorder("<"), copy=False)
        if not _DTYPE.fullmatch(array.dtype.str):
            raise NotPlain(f"an array of {array.dtype}")
        order = "F" if array.flags.f_contiguous and not array.flags.c_contiguous else "C"
        described = {"array": array.dtype.str, "shape": list(array.shape), "order": order, "at": self.size}
        padding = -array.nbytes % _ALIGNMENT
        self.chunks += [np.ascontiguousarray(array.ravel(order)).view(np.uint8).data, bytes(padding)]
        self.size += array.nbytes + padding
        return described


def decode(tree: Any, arrays: bytearray, expected: Any = Any) -> Any:
    """Raises an Exception of any kind if the tree is not what `Encoder` gives for the `expected` type."""
    if isinstance(tree, list):
        value: Any = tuple(decode(each, arrays) for each in tree)
    elif not isinstance(tree, dict):
        value = tree
    elif "number" in tree:
        value = float(tree["number"])
    elif "array" in tree:
        value = _array(tree, arrays)
    elif "entries" in tree:
        value = {decode(key, arrays): decode(each, arrays) for key, each in tree["entries"]}
    else:
        kind, hints = _dataclass(tree["class"])
        value = kind(**{name: decode(each, arrays, hints[name]) for name, each in tree["fields"].items()})
    if not _is(value, expected):
        raise ValueError(f"a {type(value).__name__} stands where it does not belong")
    return value


def _array(tree: dict[str, Any], arrays: bytearray) -> Any:
    if not _DTYPE.fullmatch(tree["array"]) or min(tree["shape"], default=0) < 0 or tree["at"] % _ALIGNMENT:
        raise ValueError("an array is misdescribed")
    flat = np.frombuffer(arrays, tree["array"], math.prod(tree["shape"]), tree["at"])
    return flat.reshape(tree["shape"], order=tree["order"])


@functools.cache
def _dataclass(name: str) -> tuple[type, dict[str, Any]]:
    found = _CLASS_NAME.fullmatch(name)
    kind: Any = found and getattr(importlib.import_module(found[1]), found[2])
    frozen = isinstance(kind, type) and getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)
    if not frozen or f"{kind.__module__}:{kind.__qualname__}" != name:
        raise ValueError(f"`{name}` is not a part of a model")
    return kind, typing.get_type_hints(kind)


def _is(value: Any, expected: Any) -> bool:
    origin, arguments = typing.get_origin(expected), typing.get_args(expected)
    if expected is Any:
        return True
    if origin in (Union, types.UnionType):
        return any(_is(value, each) for each in arguments)
    if origin is Literal:
        return isinstance(value, str | int) and value in arguments
    if origin in (tuple, list, Sequence) and isinstance(value, tuple):
        kinds = arguments if origin is tuple and ... not in arguments else arguments[:1] * len(value)
        return len(kinds) == len(value) and all(map(_is, value, kinds))
    if origin in (dict, Mapping) and isinstance(value, dict):
        return all(_is(key, arguments[0]) and _is(each, arguments[1]) for key, each in value.items())
    return isinstance(value, (int, float) if expected is float else origin or expected)

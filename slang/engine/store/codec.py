"""The codec turns plain data into a JSON tree and a run of array bytes, and back.

Decoding makes only the classes that have a tag, and checks each field against its declared type.
"""

from __future__ import annotations

import dataclasses
import functools
import math
import re
import types
import typing
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Union

import numpy as np

from slang.core.registry import registry
from slang.core.tags import CLASSES, TAG, TAGS, UNSAVED
from slang.engine.store.expressions import from_text, to_text
from slang.syntax.tree import Name, Node

_ALIGNMENT = 16
_DTYPE = re.compile(r"[<|](f[48]|[iu][1248]|b1)")


class NotPlain(TypeError):
    """A value holds something that is not plain data, such as another library's estimator."""


class NotInstalled(Exception):
    """A tree holds a tag, or a field of one, that the installed code does not define."""


class TreeEncoder:
    """An encoder turns a value into a JSON tree, and gathers the bytes of its arrays."""

    def __init__(self, saving: bool = False) -> None:
        self.saving = saving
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
        # `.` stands for columns of any name, even one that backticks cannot hold.
        if isinstance(value, Name):
            return {"name": value.name}
        if isinstance(value, Node):
            return {"expression": _text(value)}
        kind: type = type(value)
        if kind not in TAGS:
            raise NotPlain(f"{kind.__module__}.{kind.__qualname__}")
        unsaved = [each.name for each in dataclasses.fields(kind) if self.saving and each.metadata == UNSAVED]
        fields = {name: self.tree(getattr(value, name)) for name in field_types(kind) if name not in unsaved}
        return {"tag": TAGS[kind], "fields": fields}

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


def _text(expression: Node) -> str:
    try:
        return to_text(expression)
    except ValueError:
        raise NotPlain("an expression that has no spec text") from None


def decode(tree: Any, arrays: bytearray, expected: Any = Any) -> Any:
    """Return the value of a tree. Raise any Exception if it is not the encoding of an `expected`."""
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
    elif "name" in tree:
        value = Name(decode(tree["name"], arrays, str))
    elif "expression" in tree:
        value = from_text(decode(tree["expression"], arrays, str))
    else:
        value = _instance(tree["tag"], tree["fields"], arrays)
    if not _is(value, expected):
        raise ValueError(f"a {type(value).__name__} stands where it does not belong")
    return value


def _array(tree: dict[str, Any], arrays: bytearray) -> Any:
    if not _DTYPE.fullmatch(tree["array"]) or min(tree["shape"], default=0) < 0 or tree["at"] % _ALIGNMENT:
        raise ValueError("an array is misdescribed")
    flat = np.frombuffer(arrays, tree["array"], math.prod(tree["shape"]), tree["at"])
    return flat.reshape(tree["shape"], order=tree["order"])


def _instance(tag: str, fields: dict[str, Any], arrays: bytearray) -> Any:
    if not TAG.fullmatch(tag):
        raise ValueError("a tag is misspelt")
    if tag not in CLASSES:
        _load_declarations(tag)
    if tag not in CLASSES:
        raise NotInstalled(f"`{tag}`")
    expected = field_types(CLASSES[tag])
    if unknown := sorted(fields.keys() - expected.keys()):
        raise NotInstalled(f"a version of `{tag}` with the field `{unknown[0]}`")
    return CLASSES[tag](**{name: decode(each, arrays, expected[name]) for name, each in fields.items()})


def _load_declarations(tag: str) -> None:
    """Load the declaration that a tag's first part names, else the module that gives the tag, else all.

    Only slang's own modules and installed entry points are loaded, so a file cannot choose what is imported.
    """
    registries = [registry(name) for name in ("ensemble", "step", "learner", "task", "function")]
    for each in registries:
        each.find(tag.partition(".")[0])
        if tag in CLASSES:
            return
    for each in registries:
        each.load_mentions(f'@stored("{tag}")')
        if tag in CLASSES:
            return
    for each in registries:
        each.all()


@functools.cache
def field_types(kind: type) -> dict[str, Any]:
    """Return the declared type of each field that is stored, by name."""
    hints = typing.get_type_hints(kind)
    return {field.name: hints[field.name] for field in dataclasses.fields(kind) if field.init}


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

"""Each tag's fields, types and defaults, which `pins.txt` holds fixed because saved files depend on them.

After adding a tag, or a field with a default, run `python tests/saved/pins.py` and check that the
difference only adds.
"""

import dataclasses
import importlib
import pkgutil
import types
import typing
from pathlib import Path

import numpy as np

import slang
from slang.core.tags import CLASSES, TAGS
from slang.engine.store.codec import field_types
from slang.syntax.tree import Node

PINNED = Path(__file__).with_name("pins.txt")
PLAIN = {Node: "expression", np.ndarray: "array", type(None): "None", ...: "...", typing.Any: "any"}


def spelled(kind):
    """A type with no class's name in it, so that classes can be renamed."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if known := PLAIN.get(origin or kind) or TAGS.get(kind):
        return known
    if origin in (typing.Union, types.UnionType):
        return " | ".join(sorted(map(spelled, arguments)))
    if origin is typing.Literal:
        return " | ".join(sorted(map(repr, arguments)))
    if origin:
        return f"{origin.__name__}[{', '.join(map(spelled, arguments))}]"
    return kind.__name__ if kind.__module__ == "builtins" else "tagged"


def line(tag):
    fields = []
    for field in sorted(dataclasses.fields(CLASSES[tag]), key=lambda field: field.name):
        if field.init:
            default = field.default_factory() if callable(field.default_factory) else field.default
            ending = "" if default is dataclasses.MISSING else f" = {default!r}"
            fields.append(f"{field.name}: {spelled(field_types(CLASSES[tag])[field.name])}{ending}")
    return f"{tag} ({'; '.join(fields)})"


def lines():
    """A line for each of slang's own tags, in order."""
    for module in pkgutil.walk_packages(slang.__path__, "slang."):
        if "@stored(" in Path(module.module_finder.find_spec(module.name).origin).read_text("utf-8"):
            importlib.import_module(module.name)
    return [line(tag) for tag in sorted(CLASSES) if CLASSES[tag].__module__.startswith("slang.")]


if __name__ == "__main__":
    PINNED.write_text("".join(f"{each}\n" for each in lines()))

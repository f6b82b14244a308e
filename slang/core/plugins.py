"""Declarations from outside slang, which a package offers by an entry point or a script registers."""

from __future__ import annotations

import functools
import importlib
import re
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from slang.core.declaration import Declaration
from slang.core.errors import SlangError, suggest
from slang.core.params import Param

# The kinds that outsiders may add. Each has a group of entry points, such as `slang.learners`.
EXTENSIBLE = ("learner", "step", "metric", "report", "function", "source")
# Like the registry's folders, this module is imported only when it is needed.
_ADAPTERS = "slang.models.foreign"
# The fields that name other declarations, with the kind of those, and the fields that take one of few words.
_REFERENCES = {"accepts": "term", "summary": "report", "metrics": "metric"}
_CHOICES = {"missing": ("fill", "complete", "keep"), "better": ("higher", "lower")}

Registries = Callable[[str], Any]


def validate(declared: Declaration, registry: Registries) -> None:
    """Raise TypeError or ValueError if a declaration is incomplete, or names what does not exist."""
    if declared.run is NotImplemented:
        raise TypeError(f"`{type(declared).__name__}(...)` must decorate the function that does the work.")
    for name in (declared.name, *declared.aliases):
        if not re.fullmatch(r"[^\W\d][\w.]*", name):
            raise ValueError(f"`{name}` cannot name a {declared.kind}. Use letters, digits, `.` and `_`.")
    for name, param in declared.params.items():
        if not isinstance(param, Param):
            raise TypeError(f'The parameter `{name}` needs a rule, such as `Number("What it does.", 1)`.')
    for field in ("targets", "aliases", *_REFERENCES):
        if isinstance(text := getattr(declared, field, ()), str):
            raise TypeError(f'`{field}` must be a tuple, such as `("{text}",)`.')
    kinds = [name for kind in registry("task").all() for name in (kind.name, *kind.traits)]
    for name in declared.targets:
        require_among("targets", name, dict.fromkeys([*kinds, "any"]))
    for field, words in _CHOICES.items():
        require_among(field, getattr(declared, field, words[0]), words)
    for field, kind in _REFERENCES.items():
        for name in getattr(declared, field, ()):
            if not registry(kind).find(name):
                require_among(field, name, registry(kind).names())
    if isinstance(ability := getattr(declared, "ability", None), str):
        raise TypeError(f'`ability` takes an ability, such as `abilities.coef`, and not "{ability}".')


def require_among(field: str, name: str, choices: Any) -> None:
    if name not in choices:
        raise ValueError(f"`{field}` names `{name}`, which does not exist. {suggest(name, choices)}")


def offered(kind: str, registry: Registries) -> dict[str, Callable[[], Declaration]]:
    """Return a function that loads each declaration of one kind that the installed packages offer."""
    points = _entry_points().select(group=f"slang.{kind}s")
    return {each.name: functools.partial(_load, each, kind, registry) for each in points}


@functools.cache
def _entry_points() -> Any:
    from importlib import metadata

    return metadata.entry_points()


def _load(point: Any, kind: str, registry: Registries) -> Declaration:
    try:
        found = point.load()
        if not (declared := isinstance(found, Declaration)):
            objects = found if isinstance(found, tuple | list) else [found]
            found = importlib.import_module(_ADAPTERS).adapt(point.name, *objects)
        if found.registry != kind:
            raise TypeError(f"It is a {found.kind}, which does not belong in `{point.group}`.")
        if point.name not in found.names:
            raise ValueError(f"Its entry point must be called `{found.name}`, as the declaration is.")
        validate(found, registry)
        stamp = _package_stamp(point.module.partition(".")[0])
        return replace(found, identity=f"{point.dist.name} {point.dist.version} {stamp}", installed=declared)
    except Exception as error:
        message = f"`{point.name}` cannot be loaded from `{point.value}`. {type(error).__name__}: {error}"
        raise SlangError(message, "Upgrade or remove the package that offers it.") from None


@functools.cache
def _package_stamp(name: str) -> str:
    """Return a fingerprint of a package's code, which its author edits without raising the version."""
    from slang.core.stamp import files_stamp

    module = sys.modules[name]
    if not hasattr(module, "__path__"):
        return files_stamp([Path(str(module.__file__))])
    return files_stamp(path for folder in module.__path__ for path in Path(folder).rglob("*.py"))

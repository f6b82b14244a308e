"""The registry finds a declaration by its name. A module only declares; nothing has to register it."""

from __future__ import annotations

import functools
import importlib
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

from slang.core.declaration import Declaration
from slang.core.errors import SlangError

# The folders in which each kind of declaration is sought, within the package.
FOLDERS = {
    "learner": ("models",),
    "ensemble": ("models/ensembles",),
    "step": ("models/steps",),
    "scheme": ("tasks/schemes",),
    "metric": ("tasks/metrics",),
    "task": ("tasks/kinds",),
    "report": ("reports",),
    "verb": ("data/verbs", "session/verbs"),
    "function": ("data/expressions/functions",),
    "term": ("formula/special",),
}
_ROOT = Path(__file__).parents[1]

Declared = TypeVar("Declared", bound=Declaration)


class Registry(Generic[Declared]):
    """The declarations of one kind.

    Imports are most of a small run, so a name is sought only in the modules whose source spells it, and
    first in the module of that name. `installed` gives, by name, a function that loads each declaration
    that other packages offer. It is asked only when a name is not built in.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.installed: Callable[[], Mapping[str, Callable[[], Declared]]] = dict
        self.added: dict[str, Declared] = {}
        self._declared_in = functools.cache(self._read)
        self._built_in = functools.lru_cache(1024)(self._search)

    @functools.cached_property
    def _sources(self) -> dict[Path, str]:
        paths = (path for folder in FOLDERS[self.name] for path in sorted((_ROOT / folder).rglob("[!_]*.py")))
        # Kernels import numba, and declare nothing.
        return {
            path: path.read_text("utf-8") for path in paths if "kernels" not in (path.stem, path.parent.name)
        }

    def _read(self, path: Path) -> dict[str, Declared]:
        module = importlib.import_module(".".join(path.relative_to(_ROOT.parent).with_suffix("").parts))
        found: list[Any] = [
            each for each in vars(module).values() if isinstance(each, Declaration) and each.name
        ]
        return {
            name: each for each in found if each.registry == self.name for name in (each.name, *each.aliases)
        }

    def _search(self, name: str) -> Declared | None:
        spelt = re.compile(rf'\ndef {re.escape(name)}_?\(|"{re.escape(name)}"')
        paths = [path for path, source in self._sources.items() if name in source and spelt.search(source)]
        paths.sort(key=lambda path: path.stem != name)
        return next(filter(None, (self._declared_in(path).get(name) for path in paths)), None)

    def find(self, name: str) -> Declared | None:
        if found := self._built_in(name):
            return found
        if name not in self.added and name in self.installed():
            self.added.setdefault(name, self.installed()[name]())
        return self.added.get(name)

    def __getitem__(self, name: str) -> Declared:
        if found := self.find(name):
            return found
        raise KeyError(name)

    def all(self) -> list[Declared]:
        for name in self.installed():
            with suppress(SlangError):  # A broken package is reported to those who name it.
                self.find(name)
        found = [each for path in self._sources for each in self._declared_in(path).values()]
        return sorted({*found, *self.added.values()}, key=lambda each: each.name)

    def names(self) -> list[str]:
        return [name for each in self.all() for name in (each.name, *each.aliases)]


@functools.cache
def registry(name: str) -> Registry[Any]:
    """Return the registry of one of the kinds in `FOLDERS`."""
    return Registry(name)

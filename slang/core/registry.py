"""The registry finds a declaration by its name. A module only declares; nothing has to register it."""

from __future__ import annotations

import functools
import importlib
import itertools
import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic, TypeVar

from slang.core import plugins
from slang.core.declaration import Declaration
from slang.core.errors import SlangError

# The folders in which each kind of declaration is sought, within the package.
FOLDERS = {
    "learner": ("models",),
    "adaptation": ("models",),
    "ensemble": ("models/ensembles",),
    "step": ("models/steps",),
    "scheme": ("tasks/schemes",),
    "metric": ("tasks/metrics",),
    "task": ("tasks/kinds",),
    "report": ("reports",),
    "verb": ("data/verbs", "session/verbs"),
    "function": ("data/expressions/functions",),
    "term": ("formula/special",),
    "source": ("data/formats",),
}
# The kinds whose names a spec can call, and the words that the compiler itself acts on.
CALLED = tuple(kind for kind in FOLDERS if kind not in ("adaptation", "task", "source"))
RESERVED = ("best", "by", "data", "metrics", "positive", "seed", "TRUE", "FALSE", "NA")
_ROOT = Path(__file__).parents[1]

Declared = TypeVar("Declared", bound=Declaration)


class Registry(Generic[Declared]):
    """A registry holds the declarations of one kind.

    Imports are most of a small run, so a name is sought only in the modules whose source spells it, and
    first in the module of that name. `added` has the declarations from outside slang, by name.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.added: dict[str, Declared] = {}
        self._declared_in = functools.cache(self._read)
        self._built_in = functools.lru_cache(1024)(functools.partial(_search, [self]))

    @functools.cached_property
    def _paths(self) -> list[Path]:
        return [path for folder in FOLDERS[self.name] for path in _modules(folder)]

    def _read(self, path: Path) -> dict[str, Declared]:
        module = importlib.import_module(".".join(path.relative_to(_ROOT.parent).with_suffix("").parts))
        found: list[Any] = [
            each for each in vars(module).values() if isinstance(each, Declaration) and each.name
        ]
        return {name: each for each in found if each.registry == self.name for name in each.names}

    def installed(self) -> Mapping[str, Callable[[], Any]]:
        """Return, by name, a function that loads each declaration that other packages offer."""
        return plugins.offered(self.name, registry) if self.name in plugins.EXTENSIBLE else {}

    def is_own(self, declared: Declared) -> bool:
        """Tell whether a declaration is one of slang's own."""
        return self._built_in(declared.name) is declared

    def _is_taken(self, name: str) -> bool:
        return is_built_in(name) if self.name in CALLED else bool(self._built_in(name))

    def find(self, name: str) -> Declared | None:
        if found := self._built_in(name) or self.added.get(name):
            return found
        # Most misses are names of another kind, as when the compiler asks whether `lm` is a step.
        if self.name not in plugins.EXTENSIBLE or self._is_taken(name):
            return None
        load = self.installed().get(name)
        return self.added.setdefault(name, load()) if load else None

    def add(self, declared: Declared) -> None:
        """Add a script's declaration, in place of any earlier one of its name."""
        plugins.validate(declared, registry)
        if taken := next(filter(self._is_taken, declared.names), None):
            raise ValueError(f"`{taken}` is a name of slang's own. Choose another name.")
        # A script's code may read any of its variables, so no two registrations share results.
        declared = replace(declared, identity=os.urandom(16).hex(), installed=False)
        kept = {name: each for name, each in self.added.items() if each.name != declared.name}
        self.added = kept | dict.fromkeys(declared.names, declared)

    def __getitem__(self, name: str) -> Declared:
        if found := self.find(name):
            return found
        raise KeyError(name)

    def all(self) -> list[Declared]:
        for name in self.installed():
            with suppress(SlangError):  # A broken package is reported to those who name it.
                self.find(name)
        found = [each for path in self._paths for each in self._declared_in(path).values()]
        added = {each.name: each for each in self.added.values()}
        return sorted({*found, *added.values()}, key=lambda each: each.name)

    def load_mentions(self, text: str) -> None:
        """Import those of slang's own modules of this kind whose source has the text."""
        for path in self._paths:
            if text in _source(path):
                self._declared_in(path)

    def names(self) -> list[str]:
        return [name for each in self.all() for name in each.names]


@functools.cache
def _modules(folder: str) -> list[Path]:
    paths = sorted((_ROOT / folder).rglob("[!_]*.py"))
    # Kernels declare nothing.
    return [path for path in paths if "kernels" not in (path.stem, path.parent.name)]


@functools.cache
def _source(path: Path) -> str:
    return path.read_text("utf-8")


def _search(registries: Iterable[Registry[Declared]], name: str) -> Declared | None:
    """Return slang's own declaration of a name, and import the likeliest modules first."""
    spelt = re.compile(rf'\ndef {re.escape(name)}_?\(|\n{re.escape(name)} = |"{re.escape(name)}"')
    tests: list[Callable[[Path], object]] = [
        lambda path: path.stem == name and spelt.search(_source(path)),
        lambda path: f"\ndef {name}(" in _source(path),
        lambda path: name in _source(path) and spelt.search(_source(path)),
    ]
    for test, each in itertools.product(tests, registries):
        for path in each._paths:
            if test(path) and (found := each._declared_in(path).get(name)):
                return found
    return None


@functools.lru_cache(1024)
def is_built_in(name: str) -> bool:
    """Tell whether slang's own language has a name, as a declaration of any kind or as a keyword."""
    return name in RESERVED or bool(_search(map(registry, CALLED), name))


@functools.cache
def registry(name: str) -> Registry[Any]:
    """Return the registry of one of the kinds in `FOLDERS`."""
    return Registry(name)

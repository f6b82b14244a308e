"""Declarations, and how they are found. A module of a kind's package declares; nothing registers."""

from __future__ import annotations

import functools
import importlib
import keyword
import pkgutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic, Self, TypeVar

from slang.errors import SlangError
from slang.params import Param

REST = "..."


@dataclass(frozen=True, kw_only=True, eq=False)
class Declaration:
    """Decorates the function that does the work. Its name and docstring become the user's.

    The function gets each of `params` by keyword: `n.trees` as `n_trees`, `lambda` as `lambda_`. A
    parameter named "..." takes the remaining arguments, and arrives as `rest`, a list of (name, value).
    `example` is a whole spec on bundled data; the tests run it. `identity` tells apart declarations of
    one name that come from outside slang, so that they never share results.
    """

    params: Mapping[str, Param] = field(default_factory=dict)
    example: str = ""
    aliases: tuple[str, ...] = ()
    identity: str = ""
    name: str = ""
    doc: str = ""
    run: Callable[..., Any] = NotImplemented
    kind: ClassVar[str]

    def __call__(self, function: Callable[..., Any]) -> Self:
        name = self.name or function.__name__.rstrip("_")
        return replace(self, run=function, name=name, doc=self.doc or function.__doc__ or "")

    def defaults(self) -> dict[str, Any]:
        return {name: [] if name == REST else param.default for name, param in self.params.items()}


def keywords(params: Mapping[str, Any]) -> dict[str, Any]:
    """Spec parameter names as Python's."""
    return {_python_name(name): value for name, value in params.items()}


def _python_name(name: str) -> str:
    return "rest" if name == REST else name.replace(".", "_") + "_" * keyword.iskeyword(name)


Declared = TypeVar("Declared", bound=Declaration)


class Shelf(Generic[Declared]):
    """The declarations of one kind. A name is first sought in the module of that name, to import little.

    `installed` gives, by name, a function that loads each declaration that other packages offer. It is
    asked only when a name is not built in.
    """

    def __init__(
        self,
        package: str,
        kind: type[Declared],
        installed: Callable[[], Mapping[str, Callable[[], Declared]]] = dict,
    ) -> None:
        self.package = package
        self.kind = kind
        self.installed = installed
        self.added: dict[str, Declared] = {}
        self._declared_in = functools.cache(self._read)

    @functools.cached_property
    def _modules(self) -> list[str]:
        path = importlib.import_module(self.package).__path__
        return [module.name for module in pkgutil.iter_modules(path) if not module.name.startswith("_")]

    def _read(self, module: str) -> dict[str, Declared]:
        members = vars(importlib.import_module(f"{self.package}.{module}")).values()
        found = [member for member in members if isinstance(member, self.kind) and member.name]
        return {name: each for each in found for name in (each.name, *each.aliases)}

    def find(self, name: str) -> Declared | None:
        for module in sorted(self._modules, key=lambda module: module != name):
            if found := self._declared_in(module).get(name):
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
        found = [each for module in self._modules for each in self._declared_in(module).values()]
        return sorted({*found, *self.added.values()}, key=lambda each: each.name)

    def names(self) -> list[str]:
        return [name for each in self.all() for name in (each.name, *each.aliases)]

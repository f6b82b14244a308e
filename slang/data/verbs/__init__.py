"""The functions that make, shape and keep tables."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from slang.core.declaration import Declaration
from slang.core.registry import Registry, registry
from slang.data.table import Array, Column, Table
from slang.syntax.tree import Node


class Scope(Protocol):
    """What a verb may ask of the spec that calls it."""

    def evaluate(self, node: Node, table: Table, groups: Array | None = None) -> Column:
        """An expression's value, in which a name is a column first, then a binding.

        It has one entry, or one for each row. `groups` numbers each row's group from 0: then `mean`, `n()`
        and the like work within groups, and give each row its group's answer.
        """

    def resolve(self, leaf: Node, table: Table) -> Column:
        """The value of a name, which is a column first, then a binding; or the value of `x$name`."""

    def names(self, node: Node, table: Table) -> list[str]:
        """The columns that a bare name, a string, `a:b`, `c(...)` or a binding to text stands for."""

    def current_table(self) -> Table:
        """The table that `data` set."""

    def source(self, path: str) -> Path:
        """Where to read from: a path relative to the spec, or a bundled data set. It exists."""

    def destination(self, path: str) -> Path:
        """Where to write to. Refuses a file that the spec has read, or that the host forbids."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Verb(Declaration):
    """Decorates `verb(scope, **params)`, which returns a Table, a Shown, or None.

    writes  whether it writes the file named by its `path`; checking a spec then does not call it
    check   `check(**params)` raises what such a verb can tell without writing
    """

    writes: bool = False
    check: Callable[..., None] | None = None
    kind = "verb"
    registry = "verb"


VERBS: Registry[Verb] = registry("verb")

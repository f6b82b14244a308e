"""This package declares verbs, which are the functions that make, reshape and write tables."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from slang.core.declaration import Declaration
from slang.core.passwords import Variable
from slang.core.registry import Registry, registry
from slang.data.cells import Uses
from slang.data.fileset import Location
from slang.data.table import Array, Column, Table
from slang.syntax.tree import Node


class VerbScope(Protocol):
    """This protocol lists what a verb may ask of the spec that calls it."""

    def evaluate(self, node: Node, table: Table, groups: Array | None = None) -> Column:
        """Return an expression's value. A name is a column if there is one, or else a binding.

        It has one entry, or one for each row. `groups` numbers each row's group from 0: then `mean`, `n()`
        and the like work within groups, and give each row its group's answer.
        """

    def vector(self, node: Node) -> Column:
        """Return the value of an expression that uses no table's columns."""

    def resolve(self, leaf: Node, table: Table) -> Column:
        """Return the value of `x$name`, or of a name, which is a column or else a binding."""

    def names(self, node: Node, table: Table) -> list[str]:
        """Return the columns that a name, a string, `a:b`, `c(...)` or a binding to text stands for."""

    @property
    def seed(self) -> int:
        """Return the spec's seed."""

    @property
    def uses(self) -> Uses | None:
        """Return what the spec names, if a reader may put off the other columns."""

    @property
    def connects(self) -> bool:
        """Return whether databases are read. An editor's checks leave their tables unknown."""

    def current_table(self) -> Table:
        """Return the table that `data` set."""

    def check_time(self) -> None:
        """Raise an error if the run is past its time limit."""

    def spread(self, work: Callable[[Any], Any], parts: Sequence[Any]) -> Iterator[Any]:
        """Yield what `work` gives for each part. The workers of a cluster make the calls, if there is one."""

    def check_environment(self) -> None:
        """Raise an error if the host keeps the environment's variables from this spec."""

    def source(self, path: str | Variable) -> Location:
        """Return the existing file or files that a path from the spec, or a bundled data set, stands for."""

    def destination(self, path: str) -> Path:
        """Return where to write. A file that the spec has read, or that the host forbids, is refused."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Verb(Declaration):
    """This declares a verb, by decorating `verb(scope, **params)`, which gives a Table, Shown or None.

    gives_vector  whether it gives a Column, so that an expression may call it
    writes        whether it writes the file named by its `path`; checking a spec then does not call it
    check         `check(**params)` raises the errors that such a verb can find without writing
    """

    gives_vector: bool = False
    writes: bool = False
    check: Callable[..., None] | None = None
    kind = "verb"
    registry = "verb"

    def on_large(self, scope: VerbScope, **params: Any) -> Any:
        """Run it on a `table` that is read in batches. `scope` must not change later."""
        from slang.data.verbs._batches import run_large

        return run_large(self, scope, **params)


VERBS: Registry[Verb] = registry("verb")

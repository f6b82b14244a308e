"""This module defines the scope in which verbs work on batches, which can be sent to a worker."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from slang.compiler.files import Files
from slang.compiler.scope import Scope, State
from slang.data.table import Column, Table
from slang.syntax import tree


@dataclass(kw_only=True)
class Frozen(Scope):
    """A frozen scope works out each value once, by a `live` scope whose names no longer change.

    A verb is first tried on a few rows. That finds all its values, so a worker needs no live scope.
    """

    live: Scope | None
    known: dict[tree.Node, Any] = field(default_factory=dict)

    @staticmethod
    def of(live: Scope) -> Frozen:
        return Frozen(live.state, live.files, live=live)

    def value(self, node: tree.Node) -> Any:
        if isinstance(node, tree.Known):
            return node.value
        if node not in self.known:
            assert self.live
            self.known[node] = self.live.value(node)
        return self.known[node]

    def lookup(self, name: str, columns: Table | None = None) -> Any:
        if (key := tree.Name(name)) not in self.known:
            self.known[key] = super().lookup(name, columns)
        return self.known[key]

    def __getstate__(self) -> dict[str, Any]:
        used = {key.name: each for key, each in self.known.items() if isinstance(key, tree.Name)}
        state = State({name: each for name, each in used.items() if isinstance(each, Column)})
        return vars(self) | {"live": None, "state": state, "files": Files(self.files.folder, False)}

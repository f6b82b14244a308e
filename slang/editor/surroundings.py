"""This module finds the tables and results that unfinished text can refer to, by a dry run."""

from __future__ import annotations

import copy
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from slang.compiler.files import Files
from slang.compiler.scope import UNKNOWN, State
from slang.core.errors import Deferred
from slang.core.jobs import Outcome, Ref
from slang.core.notes import collecting
from slang.data.table import Table
from slang.editor.cursor import Cursor
from slang.engine.results.result import Result
from slang.engine.runner import Runner
from slang.reports.blocks import Shown
from slang.session.interpreter import Interpreter
from slang.syntax import tree
from slang.syntax.parser import parse

REMEMBERED = 8


class _Idle(Runner):
    """This runner refuses all work, so a report is known only if its result already holds the answer."""

    def run(self, refs: Sequence[Ref]) -> list[Outcome]:
        if refs:
            raise Deferred
        return []

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        raise Deferred


class Surroundings:
    """This holds the state and folder that completion looks in. The state is a copy, for any thread."""

    def __init__(self, folder: Path, state: State | None = None) -> None:
        self.folder = folder
        self.state = state.copy() if state else State()
        self._runner = _Idle()
        self._lock = threading.Lock()
        self._values: dict[str, Any] = {}
        self._later: tuple[list[str], Surroundings] = [], self
        for name, value in self.state.bindings.items():
            if isinstance(value, Result):
                self.state.bindings[name] = copy.copy(value)
                self.state.bindings[name].runner = self._runner

    def at(self, cursor: Cursor) -> Surroundings:
        """Return what is known after the statements above the cursor, skipping those with errors."""
        sources = [cursor.source(statement.tokens) for statement in cursor.before]
        with self._lock:
            if sources != self._later[0]:
                later = Surroundings(self.folder, self.state)
                for source in sources:
                    later._dry_run(source, later.state, Interpreter.statement)
                self._later = sources, later
            return self._later[1]

    def value(self, source: str) -> Any:
        """Return the value of an expression, or UNKNOWN."""
        with self._lock:
            if source not in self._values:
                if len(self._values) >= REMEMBERED:
                    self._values.clear()
                self._values[source] = self._dry_run(source, self.state.copy(), Interpreter.value)
            return self._values[source]

    def table(self, source: str) -> Table:
        """Return the table whose columns go with an expression, or the current one if `source` is empty."""
        value = self.value(source) if source else self.state.table
        if isinstance(value, tree.Formula):
            value = self.state.table
        elif isinstance(value, Result):
            value = value.study.table
        elif isinstance(value, Shown) and value.tables:
            value = value.tables[0]
        elif source.startswith(("'", '"')) and not isinstance(value, Table):
            value = self.value(f"read({source})")
        return value if isinstance(value, Table) else Table({})

    def _dry_run(self, source: str, state: State, act: Callable[[Interpreter, tree.Node], Any]) -> Any:
        # Whatever is wrong with the text is told when it is checked or run, not while it is typed.
        with suppress(Exception), collecting():
            (node,) = parse(source)
            if act is Interpreter.value or _defines(node):
                return act(Interpreter(state, Files(self.folder), self._runner, checking=True), node)
        return UNKNOWN


def _defines(node: tree.Node) -> bool:
    return any(
        isinstance(each, tree.Binding | tree.Study)
        or (isinstance(each, tree.Call | tree.Name) and each.name == "data")
        for each in tree.walk(node)
    )

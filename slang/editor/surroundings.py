"""This module finds the tables and results that unfinished text can refer to, by a dry run."""

from __future__ import annotations

import copy
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from slang.compiler.files import Files
from slang.compiler.scope import State
from slang.core.declaration import Use
from slang.core.notes import collecting
from slang.core.unknown import UNKNOWN
from slang.data.table import Table
from slang.editor.cursor import Cursor
from slang.engine.results.result import StudyResult
from slang.engine.runner import Runner
from slang.reports.blocks import Shown
from slang.reports.report import all_scores, plan
from slang.session.checker import Checker
from slang.session.interpreter import Interpreter
from slang.syntax import tree
from slang.syntax.parser import parse

REMEMBERED = 8


def _of_scores(report: Use) -> bool:
    """Return whether a report is one of slang's own that draws on the study's scores alone."""
    declared = report.declaration
    if declared.name == "scores":
        return not report.params["test"]
    return declared.needs in (None, all_scores) and not declared.identity


class _Previewer(Checker):
    """This checker also draws a report of scores, if the result already holds them."""

    def show(self, result: StudyResult, reports: Sequence[Use]) -> Shown:
        if (
            all(map(_of_scores, reports))
            and result.study.on
            and not plan([(report, result) for report in reports])
        ):
            return Interpreter.show(self, result, reports)
        return super().show(result, reports)


class Surroundings:
    """This holds the state and folder that completion looks in. The state is a copy, for any thread."""

    def __init__(self, folder: Path, state: State | None = None) -> None:
        self.folder = folder
        self.state = state.copy() if state else State()
        self._runner = Runner(1)
        self._lock = threading.Lock()
        self._values: dict[str, Any] = {}
        self._later: tuple[list[str], Surroundings] = [], self
        for name, value in self.state.bindings.items():
            if isinstance(value, StudyResult):
                self.state.bindings[name] = copy.copy(value)
                self.state.bindings[name].runner = self._runner

    def at(self, cursor: Cursor) -> Surroundings:
        """Return what is known after the statements above the cursor, skipping those with errors."""
        sources = [cursor.source(statement.tokens) for statement in cursor.before]
        with self._lock:
            if sources != self._later[0]:
                later = Surroundings(self.folder, self.state)
                for source in sources:
                    later._check(source, later.state, Checker.statement)
                self._later = sources, later
            return self._later[1]

    def value(self, source: str) -> Any:
        """Return the value of an expression, or UNKNOWN."""
        with self._lock:
            if source not in self._values:
                if len(self._values) >= REMEMBERED:
                    self._values.clear()
                self._values[source] = self._check(source, self.state.copy(), Checker.value)
            return self._values[source]

    def table(self, source: str) -> Table:
        """Return the table whose columns go with an expression, or the current one if `source` is empty."""
        value = self.value(source) if source else self.state.table
        if isinstance(value, tree.Formula):
            value = self.state.table
        elif isinstance(value, StudyResult):
            value = value.study.table
        elif isinstance(value, Shown) and value.tables:
            value = value.tables[0]
        elif source.startswith(("'", '"')) and not isinstance(value, Table):
            value = self.value(f"read({source})")
        return value if isinstance(value, Table) else Table({})

    def _check(self, source: str, state: State, act: Callable[[Checker, tree.Node], Any]) -> Any:
        # Whatever is wrong with the text is told when it is checked or run, not while it is typed.
        with suppress(Exception), collecting():
            (node,) = parse(source)
            if act is Checker.value or _defines(node):
                return act(_Previewer(state, Files(self.folder), connects=False, runner=self._runner), node)
        return UNKNOWN


def _defines(node: tree.Node) -> bool:
    return any(
        isinstance(each, tree.Binding | tree.Study)
        or (isinstance(each, tree.Call | tree.Name) and each.name == "data")
        for each in tree.walk(node)
    )

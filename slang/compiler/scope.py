"""What names mean at one point of a spec, and how arguments become a declaration's values."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from slang.compiler.files import Files
from slang.core.errors import Deferred, SlangError, located, nearest, suggest
from slang.core.notes import collecting, pass_on
from slang.core.params import Choice, ColumnName, NamedVector, Number, Param, Quoted, Value, spelled
from slang.data.bundled import BUNDLED, bundled_path
from slang.data.expressions.arguments import plain_value
from slang.data.expressions.evaluator import CONSTANTS, Evaluator
from slang.data.expressions.functions import Context
from slang.data.expressions.traced import Traced
from slang.data.formats import sheets
from slang.data.read import read_table
from slang.data.table import Array, Column, Table
from slang.data.types import conform
from slang.engine.results.result import Result
from slang.engine.runner import Runner
from slang.models.keys import Keys
from slang.reports.blocks import Shown
from slang.syntax import tree
from slang.syntax.deparse import deparse

UNKNOWN: Any = type("Unknown", (), {})()


def known(value: Any) -> Any:
    if value is UNKNOWN:
        raise Deferred
    return value


def kind_of(value: Any) -> str:
    kinds = {Column: "a vector", Table: "a table", Shown: "a report", Result: "a study's result"}
    kinds |= {tree.Formula: "a formula", type(None): "nothing"}
    return next((said for kind, said in kinds.items() if isinstance(value, kind)), "a saved model")


@dataclass
class State:
    """What one statement leaves for the next. While a spec is checked, any part may be UNKNOWN."""

    bindings: dict[str, Any] = field(default_factory=dict)
    table: Table | None = None
    seed: int = 1

    def copy(self) -> State:
        return State(dict(self.bindings), self.table, self.seed)


@dataclass
class Scope:
    """`memo` keeps what checking worked out, so that running reads no file and compiles no study again."""

    state: State
    files: Files
    runner: Runner
    memo: dict[Any, Any] = field(default_factory=dict)

    def value(self, node: tree.Node) -> Any:
        raise NotImplementedError

    def remembered(self, key: Any, work_out: Callable[[], Any]) -> Any:
        if key not in self.memo:
            with collecting() as notes:
                value = work_out()
            self.memo[key] = value, notes
        value, notes = self.memo[key]
        pass_on(notes)
        return value

    def lookup(self, name: str, columns: Table | None = None) -> Any:
        """A binding, then a built-in. `columns` has the names that came first, for the hint."""
        if name in self.state.bindings:
            return known(self.state.bindings[name])
        if name in CONSTANTS:
            return Column.of([CONSTANTS[name]])
        if columns is not None:
            raise self.no_column(name, columns)
        if bundled_path(name):
            return self.read(name)
        if "_" not in self.state.bindings and name == "_":
            raise SlangError("`_` is the last study's result, and there has been none.")
        raise SlangError(f"`{name}` is not defined.", self._undefined_hint(name))

    def no_column(self, name: str, table: Table) -> SlangError:
        """Return the error for a column that the table lacks, which another sheet of a workbook may have."""
        message = f"There is no column `{name}`."
        for given, path in self.files.read.items():
            for sheet, header in self.remembered((path, "sheets"), functools.partial(sheets, path)).items():
                # A sheet with all of the table's columns is likely the one that it came from.
                if name in header and not table.columns.keys() <= set(header):
                    call = f"read({spelled(given)}, sheet={spelled(sheet)})"
                    return SlangError(message, f"The sheet `{sheet}` has it: use `{call}`.")
        return SlangError(message, suggest(name, table.columns))

    def _undefined_hint(self, name: str) -> str | None:
        if isinstance(self.state.table, Table) and name in self.state.table:
            return "A column can be used in a formula or a verb, or as `table$column`."
        close = nearest(name, [*self.state.bindings, *BUNDLED])
        return f"Did you mean `{close}`?" if close else "Text goes in quotes."

    def current_table(self) -> Table:
        if self.state.table is None:
            raise SlangError("There is no table yet.", 'Set one with `data("iris")` or `data("my.csv")`.')
        return known(self.state.table)

    def source(self, path: str) -> Path | str:
        return self.files.source(path)

    def destination(self, path: str) -> Path:
        return self.files.destination(path)

    def read(self, name: str, like: Table | None = None) -> Table:
        path = self.source(name)
        if path in self.files.written:
            return read_table(path, like=like)
        return self.remembered((path, Keys().of(like)), lambda: read_table(path, like=like))

    def vector(self, node: tree.Node) -> Column:
        value = self.value(node)
        if not isinstance(value, Column):
            raise SlangError(f"A number or text belongs here, not {kind_of(value)}.", span=node.span)
        return value

    def resolve(self, leaf: tree.Node, table: Table) -> Column:
        if not isinstance(leaf, tree.Name):
            return self.vector(leaf)
        found = table[leaf.name] if leaf.name in table else self.lookup(leaf.name, table)
        return self.vector(tree.Known(found, span=leaf.span))

    def evaluate(self, node: tree.Node, table: Table, groups: Array | None = None) -> Column:
        return Evaluator(lambda leaf: self.resolve(leaf, table), Context(len(table), groups)).for_rows(node)

    def names(self, node: tree.Node, table: Table) -> list[str]:
        with located(node.span):
            match node:
                case tree.Name(name) if name in table or name not in self.state.bindings:
                    found = [name]
                case tree.Chain((first, last), (":",)):
                    order = list(table.columns)
                    start, stop = (order.index(self.column_name(end, table)) for end in (first, last))
                    return order[start : stop + 1] if start <= stop else order[stop : start + 1][::-1]
                case tree.Call("c", arguments):
                    return [name for argument in arguments for name in self.names(argument.value, table)]
                case tree.Unary("(", operand):
                    return self.names(operand, table)
                case _:
                    found = self._names_from_text(node, table)
            return list(table.select(found).columns)

    def _names_from_text(self, node: tree.Node, table: Table) -> list[str]:
        """Return the names that an expression gives as text, such as a binding or a call of `paste`."""
        message = f"The name of one column belongs here, not `{deparse(node)}`."
        if any(name in table and name not in self.state.bindings for name in tree.names_in(node)):
            hint = f"Make the column first, as in `mutate(new = {deparse(node)})`, and name it here."
            raise SlangError(message, hint)
        names = self.vector(node).tolist()
        if not all(isinstance(name, str) for name in names):
            raise SlangError(message)
        return names

    def column_name(self, node: tree.Node, table: Table) -> str:
        names = self.names(node, table)
        if len(names) != 1:
            raise SlangError("One column belongs here.", span=node.span)
        return names[0]

    def argument(self, name: str, param: Param, node: tree.Node) -> Any:
        if isinstance(param, Quoted):
            return node
        if isinstance(param, Value):
            return self._rich(name, param, node)
        if isinstance(param, NamedVector):
            return self._named(name, param, node)
        return plain_value(name, param, self.plain(param, node))

    def plain(self, param: Param, node: tree.Node) -> Column:
        """The value of an argument. A column or one of a few words may go without quotes."""
        words = param.words if isinstance(param, Choice | Number) else ()
        match node:
            case tree.Name(word) | tree.Call(word, ()) if word in words:
                return Column.of([word])
            case tree.Name(word) if (
                isinstance(param, Choice | ColumnName) and word not in self.state.bindings
            ):
                return Column.of([word])
            case tree.Call("c", arguments) if arguments and isinstance(param, Choice | ColumnName):
                return Column.concat([self.plain(param, argument.value) for argument in arguments])
        return self.vector(node)

    def _named(self, name: str, param: Param, node: tree.Node) -> dict[str, Any]:
        if not (
            isinstance(node, tree.Call) and node.name == "c" and all(each.name for each in node.arguments)
        ):
            raise SlangError(f"`{name}` must be {param.expected()}.", param.doc)
        entry = Param(param.doc)
        return {str(each.name): plain_value(name, entry, self.vector(each.value)) for each in node.arguments}

    def _rich(self, name: str, param: Value, node: tree.Node) -> Any:
        if param.kind == "vector":
            return self.vector(node)
        value = self.value(node)
        if param.kind == "any" or (param.kind == "result" and isinstance(value, Result)):
            return value
        if param.kind in ("table", "rows"):
            if isinstance(value, Shown) and value.tables:
                value = value.tables[0]
            is_path = isinstance(value, Column) and value.kind == "factor" and len(value) == 1
            if isinstance(value, Table) or (is_path and value.tolist()[0] is not None):
                table = functools.partial(self._table, value, node)
                return table if param.kind == "rows" else table(None)
        hint = "Take a report of it first, as in `scores(fit)`." if isinstance(value, Result) else param.doc
        raise SlangError(f"`{name}` must be {param.expected()}, not {kind_of(value)}.", hint)

    def _table(self, value: Table | Column, node: tree.Node, like: Table | None) -> Table:
        with located(node.span):
            if isinstance(value, Column):
                return self.read(value.tolist()[0], like)
            # A model's recipe types traced rows, once it knows how far they have come.
            return value if like is None or isinstance(value, Traced) else conform(value, like)

"""A scope says what names and paths mean at one point of a spec."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from slang.compiler.files import Files
from slang.compiler.values import kind_of
from slang.core.errors import SlangError, located, nearest, suggest
from slang.core.notes import collecting, pass_on
from slang.core.params import Value, spelled
from slang.core.passwords import Variable
from slang.core.registry import registry
from slang.core.subject import Subject
from slang.core.unknown import UNKNOWN, is_unknown
from slang.data.bundled import BUNDLED, bundled_path
from slang.data.cells import Uses
from slang.data.expressions.evaluator import CONSTANTS, Evaluator
from slang.data.expressions.functions import FUNCTIONS, Context
from slang.data.fileset import Location
from slang.data.formats import sheets
from slang.data.read import is_database, read_table
from slang.data.table import Array, Column, Table
from slang.models.keys import Keys
from slang.syntax import tree
from slang.syntax.deparse import deparse


@dataclass
class State:
    """The state is what one statement leaves for the next. While checking, any part may be unknown.

    `subjects` says how each binding and the table were made.
    """

    bindings: dict[str, Any] = field(default_factory=dict)
    table: Table | None = None
    seed: int = 1
    subjects: dict[str, Subject] = field(default_factory=dict)

    def copy(self) -> State:
        return State(dict(self.bindings), self.table, self.seed, dict(self.subjects))


@dataclass
class Scope:
    """A scope looks up names, columns and files. The interpreter supplies its `value` method.

    `memo` keeps what checking worked out, so that running reads no file and compiles no study again.
    `uses` is what the spec names, if the other columns of a large file may be put off.
    Unless it `connects`, the table of a database is unknown.
    """

    state: State
    files: Files
    memo: dict[Any, Any] = field(default_factory=dict)
    uses: Uses | None = None
    connects: bool = True

    def value(self, node: tree.Node) -> Any:
        raise NotImplementedError

    def lazily(self, value: Any, name: str, param: Value) -> Any:
        """Return an argument with its rows in memory, unless its parameter takes them in batches."""
        return value

    def remembered(self, key: Any, work_out: Callable[[], Any]) -> Any:
        if key not in self.memo:
            with collecting() as notes:
                value = work_out()
            if value is UNKNOWN:
                return value
            self.memo[key] = value, notes
        value, notes = self.memo[key]
        pass_on(notes)
        return value

    def lookup(self, name: str, columns: Table | None = None) -> Any:
        """Return a binding, or else a built-in value. `columns` is the table that was searched first."""
        if name in self.state.bindings:
            return self.state.bindings[name]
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

    @property
    def seed(self) -> int:
        return self.state.seed

    def current_table(self) -> Table:
        if self.state.table is None:
            raise SlangError("There is no table yet.", 'Set one with `data("iris")` or `data("my.csv")`.')
        return self.state.table

    def check_time(self) -> None:
        """Raise an error if the run is past its time limit. Only an interpreter has one."""

    def spread(self, work: Callable[[Any], Any], parts: Sequence[Any]) -> Iterator[Any]:
        return map(work, parts)

    def check_environment(self) -> None:
        self.files.check_environment()

    def source(self, path: str | Variable) -> Location:
        return self.files.source(path)

    def destination(self, path: str) -> Path:
        return self.files.destination(path)

    def is_out_of_reach(self, name: str) -> bool:
        """Tell whether a path's table is unknown to a check, as it is yet to be written or in a database."""
        return self.files.is_promised(name) or (not self.connects and is_database(self.source(name)))

    def read(self, name: str, like: Table | None = None) -> Table:
        path = self.source(name)
        read = functools.partial(read_table, path, like=like, check_time=self.check_time, uses=self.uses)
        return read() if path in self.files.written else self.remembered((path, Keys().of(like)), read)

    def vector(self, node: tree.Node) -> Column:
        value = self.value(node)
        if value is not UNKNOWN and not isinstance(value, Column):
            raise SlangError(f"A number or text belongs here, not {kind_of(value)}.", span=node.span)
        return value

    def resolve(self, leaf: tree.Node, table: Table) -> Column:
        if not isinstance(leaf, tree.Name):
            return self.vector(leaf)
        found = table[leaf.name] if leaf.name in table else self.lookup(leaf.name, table)
        return self.vector(tree.Known(found, span=leaf.span))

    def evaluate(self, node: tree.Node, table: Table, groups: Array | None = None) -> Column:
        return Evaluator(lambda leaf: self.resolve(leaf, table), Context(len(table), groups)).for_rows(node)

    def uses_unknown(self, node: tree.Node, table: Table) -> bool:
        """Return whether an expression on a table's columns uses a value that is not known yet."""
        match node:
            case tree.Name(name):
                return name not in table and self.state.bindings.get(name) is UNKNOWN
            case tree.Pick() | tree.Study() | tree.Known():
                return self.value(node) is UNKNOWN
            case tree.Call(name) if not FUNCTIONS.find(name):
                if registry("report").find(name) or registry("verb").find(name):
                    return True
        return any(self.uses_unknown(child, table) for child in tree.children(node))

    def names(self, node: tree.Node, table: Table) -> list[str]:
        with located(node.span):
            match node:
                case tree.Name(name) if name in table or name not in self.state.bindings:
                    found = [name]
                case tree.Chain((first, last), (":",)):
                    order, ends = list(table.columns), [self.column_name(end, table) for end in (first, last)]
                    if is_unknown(ends):
                        return [UNKNOWN]
                    start, stop = map(order.index, ends)
                    return order[start : stop + 1] if start <= stop else order[stop : start + 1][::-1]
                case tree.Call("c", arguments):
                    return [name for argument in arguments for name in self.names(argument.value, table)]
                case tree.Unary("(", operand):
                    return self.names(operand, table)
                case _:
                    found = self._names_from_text(node, table)
            return found if is_unknown(found) else list(table.select(found).columns)

    def _names_from_text(self, node: tree.Node, table: Table) -> list[str]:
        """Return the names that an expression gives as text, such as a binding or a call of `paste`."""
        message = f"The name of one column belongs here, not `{deparse(node)}`."
        if any(name in table and name not in self.state.bindings for name in tree.names_in(node)):
            hint = f"Make the column first, as in `mutate(new = {deparse(node)})`, and name it here."
            raise SlangError(message, hint)
        if is_unknown(given := self.vector(node)):
            return [UNKNOWN]
        names = given.tolist()
        if not all(isinstance(name, str) for name in names):
            raise SlangError(message)
        return names

    def column_name(self, node: tree.Node, table: Table) -> str:
        names = self.names(node, table)
        if len(names) != 1:
            raise SlangError("One column belongs here.", span=node.span)
        return names[0]

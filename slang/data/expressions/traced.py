"""A table that knows the origin of each column. The checker, the folds, `predict` and `save` all read it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.data.expressions.evaluator import Evaluator
from slang.data.expressions.functions import Context
from slang.data.expressions.origins import Origin, ancestry, make_all, type_of
from slang.data.groups import grouped
from slang.data.table import Array, Column, Notation, Table, positions
from slang.syntax import tree
from slang.syntax.deparse import deparse, title

Lookup = Callable[[tree.Node, Table], Column]
# A value from another row is a source of its own, such as "lag of y".
LAG, LEAD = "lag of ", "lead of "


@dataclass(frozen=True, eq=False)
class Summed:
    """The rows that a table of summaries summed up. `places` gives each row of `file` its summary, or -1."""

    file: Table
    places: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Traced(Table):
    """A table that verbs made from `file`. `row_numbers` places its rows there.

    origins  every column that a verb made or read on the way, also those since replaced or dropped
    current  the number of each column's origin; a column that is not here is still as the file had it
    given    the values, for these rows, of the origins that have no expression
    seen     for each origin that learned from rows, the table as it was then
    chosen   the columns of the file by which `filter` chose these rows
    ordered  the columns of the file by which `arrange` sorted them
    lags     for each `lag`, the rows of the file that took a value, above those that gave it
    """

    file: Table = field(compare=False)
    row_numbers: Array
    origins: dict[int, Origin] = field(default_factory=dict)
    current: dict[str, int] = field(default_factory=dict)
    given: dict[int, Column] = field(default_factory=dict)
    seen: dict[int, Traced] = field(default_factory=dict)
    chosen: frozenset[str] = field(default=frozenset(), compare=False)
    ordered: frozenset[str] = field(default=frozenset(), compare=False)
    lags: tuple[Array, ...] = field(default=(), compare=False)
    summed: Summed | None = field(default=None, compare=False)

    @staticmethod
    def start(table: Table) -> Traced:
        if isinstance(table, Traced):
            return table
        return Traced(table.columns, table.name, file=table, row_numbers=np.arange(len(table)))

    def take(self, rows: Array | slice) -> Traced:
        rows = positions(rows)
        columns = super().take(rows).columns
        given = {number: column.take(rows) for number, column in self.given.items()}
        return replace(self, columns=columns, row_numbers=self.row_numbers[rows], given=given)

    def select(self, names: Iterable[str]) -> Traced:
        columns = super().select(names).columns
        current = {name: number for name, number in self.current.items() if name in columns}
        return replace(self, columns=columns, current=current)

    def with_columns(self, columns: Mapping[str, Any]) -> Traced:
        current = {name: number for name, number in self.current.items() if name not in columns}
        return replace(self, columns=super().with_columns(columns).columns, current=current)

    def named(self, name: str) -> Traced:
        return replace(self, name=name)

    def sources(self, names: Iterable[str], with_keys: bool = False) -> set[str]:
        """Return the columns of the file that these columns were made from."""
        found: set[str] = set()
        for name in names:
            origin = self.origins[self.current[name]] if name in self.current else None
            found.update((*origin.sources, *(origin.keys if with_keys else ())) if origin else [name])
        return found

    def history(self, name: str) -> tuple[str, ...]:
        """Return the expressions that a column has been through under its name."""
        return self.origins[self.current[name]].history if name in self.current else ()

    def filtered(self, rows: Array, conditions: Iterable[tree.Node]) -> Traced:
        """Return the rows that met these conditions. A test for missing values says nothing of the values."""
        names = (name for node in conditions for name in _names_outside(node, "is.na") if name in self)
        return replace(self.take(rows), chosen=self.chosen | self.sources(names, with_keys=True))

    def arranged(self, rows: Array, keys: Iterable[tree.Node]) -> Traced:
        """Return the rows in the order that these keys gave them. Only the first key decides much."""
        names = (name for name in tree.names_in(next(iter(keys))) if name in self)
        return replace(self.take(rows), ordered=frozenset(self.sources(names, with_keys=True)))

    def mutated(self, made: Sequence[tuple[str, tree.Node]], by: Sequence[str], resolve: Lookup) -> Traced:
        """Return the table with a column for each expression. `resolve` gives what is not a column."""
        table, call = self, len(self.origins)
        groups = grouped(self.select(by).columns.values(), len(self)) if by else None
        for name, node in made:
            table = table._with_expression(name, node, by, groups, resolve, call)
        return table

    def _with_expression(
        self,
        name: str,
        node: tree.Node,
        by: Sequence[str],
        groups: tuple[Array, Array] | None,
        resolve: Lookup,
        call: int,
    ) -> Traced:
        read: dict[str, str] = {}
        constants: dict[str, Column] = {}

        def recorded(leaf: tree.Node) -> Column:
            is_column = isinstance(leaf, tree.Name) and leaf.name in self
            value = self[title(leaf)] if is_column else resolve(leaf, self)
            # `d$x` is the column `x` if the table is still `d`.
            same = (own for own, each in self.columns.items() if each is value)
            if own := title(leaf) if is_column else next(same, None):
                read[title(leaf)] = own
            else:
                constants[title(leaf)] = value
            return value

        context = Context(len(self), groups[0] if groups else None)
        column = Evaluator(recorded, context).for_rows(node)
        column = column if len(column) == len(self) else column.take(np.zeros(len(self), np.intp))
        column = replace(column, notation=Notation())
        by = by if context.learns else ()
        read |= {each: each for each in by}
        table = self._with_origins_for(read.values())
        sources, keys = table._sources_and_keys(node, read, context)
        origin = Origin(
            name,
            type_of(column),
            tuple(sorted(sources)),
            tuple(sorted(keys - sources)),
            node,
            {leaf: table.current[own] for leaf, own in read.items()},
            constants,
            tuple(by),
            (*self.history(name), " by ".join([deparse(node), *by])),
            self._is_new(name),
            call,
            tuple(context.facts),
            Table(self.select(by).columns).take(groups[1]) if by and groups else None,
        )
        inputs = {table.current[own]: self[own] for own in read.values()}
        if context.uses_order or not _works_row_by_row(origin, inputs, len(self)):
            table = replace(table, lags=(*self.lags, *(self.row_numbers[each] for each in context.lags)))
            sources = sources if context.uses_order and sources else {name, *sources}
            return table.with_given(name, column, sources, origin.keys, origin.history)
        seen = table.seen | ({len(table.origins): table.select(())} if context.learns else {})
        return replace(table._with(origin, column), seen=seen)

    def _sources_and_keys(
        self, node: tree.Node, read: Mapping[str, str], context: Context
    ) -> tuple[set[str], set[str]]:
        """Return the file's columns that give an expression its values, and all that bear on it."""
        sources, keys, leaves = set(), set(self.ordered if context.uses_order else ()), dict(read)
        for leaf, shift in _value_leaves(node):
            if leaf in read:
                sources |= {shift + each for each in self.sources([read[leaf]])}
                keys |= {(LAG if shift == LAG else "") + each for each in self.sources([read[leaf]], True)}
                leaves.pop(leaf, None)
        keys |= self.sources(leaves.values(), with_keys=True)
        if context.learns or any(each.startswith(LEAD) for each in sources):
            # A summary of all rows, or a later row, holds the row's own value however it was shifted.
            plain = {each.replace(LAG, "").replace(LEAD, "") for each in keys}
            keys |= plain | {LEAD + each for each in plain}
        return sources, keys

    def with_given(
        self,
        name: str,
        column: Column,
        sources: Iterable[str],
        keys: Iterable[str] = (),
        history: Sequence[str] = (),
    ) -> Traced:
        """Return the table with a column that cannot be made again, so that new rows must bring it."""
        origin = Origin(
            name, type_of(column), tuple(sorted(sources)), tuple(sorted(keys)), history=tuple(history)
        )
        return replace(self._with(origin, column), given=self.given | {len(self.origins): column})

    def renamed(self, new_names: Mapping[str, str]) -> Traced:
        """Return the columns that `new_names` has, in its order and under their new names."""
        changed = {old: new for old, new in new_names.items() if old != new}
        before = table = self._with_origins_for(changed)
        for old, new in changed.items():
            origin = before.origins[before.current[old]]
            same = Origin(
                new, origin.type, origin.sources, origin.keys, tree.Name(old), {old: before.current[old]}
            )
            table = table._with(
                replace(
                    same, history=(f"{old} renamed",), is_new=self._is_new(new), call=len(before.origins)
                ),
                self[old],
            )
        return table.select(new_names.values())

    def _is_new(self, name: str) -> bool:
        earlier = (each.is_new for each in self.origins.values() if each.name == name)
        return next(earlier, name not in self and name not in self.file)

    def _with(self, origin: Origin, column: Column) -> Traced:
        number = len(self.origins)
        return replace(
            self,
            columns=self.columns | {origin.name: column},
            origins=self.origins | {number: origin},
            current=self.current | {origin.name: number},
        )

    def _with_origins_for(self, names: Iterable[str]) -> Traced:
        table = self
        for name in names:
            if name not in table.current:
                table = table.with_given(name, table[name], [name])
        return table

    def for_folds(self, names: Iterable[str]) -> Table:
        """Return a plain table, unless one of these columns must be learned again in each fold."""
        current = {name: self.current[name] for name in names if name in self.current}
        needed = set(ancestry(self.origins, current.values()))
        if needed.isdisjoint(self.seen):
            return Table(self.columns, self.name)

        def pruned(table: Traced, **changes: Any) -> Traced:
            given = {number: column for number, column in table.given.items() if number in needed}
            return replace(table, file=Table({}), summed=None, given=given, **changes)

        seen = {at: pruned(each, origins={}, seen={}) for at, each in self.seen.items() if at in needed}
        origins = {number: origin for number, origin in self.origins.items() if number in needed}
        return pruned(self, origins=origins, current=current, seen=seen)

    def relearned(self, rows: Array, leave_out: bool) -> dict[int, Origin]:
        """Return the origins as they are when they learn from these rows of the file, or from the others."""
        origins = dict(self.origins)
        for number, table in self.seen.items():
            kept = table.take(np.isin(table.row_numbers, rows, invert=leave_out))
            count, origin = len(kept.row_numbers), origins[number]
            origins[number] = origin.learned_on(
                make_all(origins, origin.inputs.values(), kept.given, count), count
            )
        return origins

    def remade(self, origins: Mapping[int, Origin]) -> Table:
        """Return the table with its columns made again, by origins that have learned other facts."""
        changed = {number for number, origin in origins.items() if origin is not self.origins[number]}
        stale = {
            name: at for name, at in self.current.items() if changed.intersection(ancestry(origins, [at]))
        }
        known = make_all(origins, stale.values(), self.given, len(self))
        return Table(self.columns | {name: known[number] for name, number in stale.items()}, self.name)


def _works_row_by_row(origin: Origin, inputs: Mapping[int, Column], rows: int) -> bool:
    """Tell whether other rows could get the column too, which is not so for `1:32` or `other$x`."""
    with suppress(SlangError):
        return len(origin.make({at: each.take(slice(1)) for at, each in inputs.items()}, min(rows, 1))) <= 1
    return False


def _value_leaves(node: tree.Node, shift: str = "") -> Iterator[tuple[str, str]]:
    """Yield what an expression takes its values from, and whether from an earlier or a later row."""
    parts = list(tree.children(node))
    if isinstance(node, tree.Name | tree.Pick):
        yield title(node), shift
    elif isinstance(node, tree.Call) and node.name in ("lag", "lead") and parts:
        yield from _value_leaves(parts.pop(0), LEAD if node.name == "lead" or shift == LEAD else LAG)
    elif isinstance(node, tree.Call) and node.name == "ifelse":
        # The test in `ifelse(test, NA, x)` only blanks some values.
        blanks = any(each.value == tree.Literal(None) for each in node.arguments[1:])
        parts = parts[1:] if blanks else parts
    for part in parts:
        yield from _value_leaves(part, shift)


def _names_outside(node: tree.Node, function: str) -> Iterator[str]:
    if isinstance(node, tree.Name):
        yield node.name
    elif not (isinstance(node, tree.Call) and node.name == function):
        for part in tree.children(node):
            yield from _names_outside(part, function)

"""A table that knows the origin of each column. The checker, the folds, `predict` and `save` all read it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.data.expressions.evaluator import Evaluator
from slang.data.expressions.functions import Context
from slang.data.expressions.origins import Origin, ancestry, make_all, type_of
from slang.data.groups import grouped
from slang.data.table import Array, Column, Table
from slang.syntax import tree
from slang.syntax.deparse import title

Lookup = Callable[[tree.Node, Table], Column]


@dataclass(frozen=True, eq=False)
class Summed:
    """What a table of summaries summed up.

    `places` gives each row of `file` its row among the summaries, or -1. `sources` gives each summary the
    columns of `file` that went into it.
    """

    file: Table
    places: Array
    sources: dict[str, set[str]]


@dataclass(frozen=True, eq=False, kw_only=True)
class Traced(Table):
    """A table that verbs made from `file`. `row_numbers` places its rows there.

    origins  every column that a verb made or read on the way, also those since replaced or dropped
    current  the number of each column's origin; a column that is not here is still as the file had it
    given    the values, for these rows, of the origins that have no expression
    seen     for each origin that learned from rows, the table as it was then
    """

    file: Table = field(compare=False)
    row_numbers: Array
    origins: dict[int, Origin] = field(default_factory=dict)
    current: dict[str, int] = field(default_factory=dict)
    given: dict[int, Column] = field(default_factory=dict)
    seen: dict[int, Traced] = field(default_factory=dict)
    summed: Summed | None = field(default=None, compare=False)

    @staticmethod
    def start(table: Table) -> Traced:
        if isinstance(table, Traced):
            return table
        return Traced(table.columns, table.name, file=table, row_numbers=np.arange(len(table)))

    def take(self, rows: Array | slice) -> Traced:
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
        read: dict[str, None] = {}
        constants: dict[str, Column] = {}

        def recorded(leaf: tree.Node) -> Column:
            if isinstance(leaf, tree.Name) and leaf.name in self:
                read[leaf.name] = None
                return self[leaf.name]
            constants[title(leaf)] = resolve(leaf, self)
            return constants[title(leaf)]

        context = Context(len(self), groups[0] if groups else None)
        column = Evaluator(recorded, context).for_rows(node)
        column = column if len(column) == len(self) else column.take(np.zeros(len(self), np.intp))
        by = by if context.learns else ()
        table = self._with_origins_for([*read, *by])
        picked = [own for own, each in self.columns.items() if any(each is c for c in constants.values())]
        sources = table.sources([*read, *picked])
        origin = Origin(
            name,
            type_of(column),
            tuple(sorted(sources)),
            tuple(sorted(table.sources([*read, *by], with_keys=True) - sources)),
            node,
            {each: table.current[each] for each in (*read, *by)},
            constants,
            tuple(by),
            self._is_new(name),
            call,
            tuple(context.facts),
            Table(self.select(by).columns).take(groups[1]) if by and groups else None,
        )
        if not table._works_row_by_row(origin):
            return table.with_given(name, column, origin.sources, origin.keys)
        seen = table.seen | ({len(table.origins): table.select(())} if context.learns else {})
        return replace(table._with(origin, column), seen=seen)

    def _works_row_by_row(self, origin: Origin) -> bool:
        """Tell whether other rows could get the column too, which is not so for `1:32` or `other$x`."""
        first = {number: self[name].take(slice(1)) for name, number in origin.inputs.items()}
        with suppress(SlangError):
            return len(origin.make(first, min(len(self), 1))) <= 1
        return False

    def with_given(self, name: str, column: Column, sources: Iterable[str], keys: Iterable[str]) -> Traced:
        """Return the table with a column that cannot be made again, so that new rows must bring it."""
        origin = Origin(name, type_of(column), tuple(sorted({name, *sources})), tuple(sorted(keys)))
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
            table = table._with(replace(same, is_new=self._is_new(new), call=len(before.origins)), self[old])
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
                table = table.with_given(name, table[name], (), ())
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

    def summing_up(self, summaries: Table, groups: Array, read: Mapping[str, Iterable[str]]) -> Traced:
        """Return `summaries` with a record of these rows' `groups`, and of the columns that each one read."""
        places = np.full(len(self.file) + 1, -1)
        places[self.row_numbers] = groups
        sources = {name: self._summed_sources(names) for name, names in read.items()}
        if self.summed:
            return replace(
                Traced.start(summaries), summed=Summed(self.summed.file, places[self.summed.places], sources)
            )
        return replace(Traced.start(summaries), summed=Summed(self.file, places[:-1], sources))

    def _summed_sources(self, names: Iterable[str]) -> set[str]:
        sources = self.sources(names, with_keys=True)
        return (
            {each for name in sources for each in self.summed.sources.get(name, ())}
            if self.summed
            else sources
        )

    def own_sources(self, other: Traced, matches: Array) -> dict[str, set[str]]:
        """Return, for each column of `other`, the columns of this file that a join would bring back.

        `matches` places each row's match in `other`. A value from another file or from other rows, such as
        last year's mean, brings nothing back.
        """
        file = other.summed.file if other.summed else other.file
        if len(file) != len(self.file):
            return {}
        own = other.summed.places[self.row_numbers] if other.summed else self.row_numbers
        if not (own == np.append(other.row_numbers, -2)[matches]).any():
            return {}

        def is_ours(name: str) -> bool:
            both = name in file and name in self.file
            return both and np.array_equal(file[name].values, self.file[name].values, equal_nan=True)

        return {name: set(filter(is_ours, other._summed_sources([name]))) for name in other.columns}

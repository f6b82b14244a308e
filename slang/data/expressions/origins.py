"""The origin of a column, which says how it was made and can make it again for other rows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from slang.core.notes import note
from slang.core.tags import stored
from slang.data.expressions.evaluator import Evaluator
from slang.data.expressions.functions import Context
from slang.data.groups import grouped, matching_rows
from slang.data.table import Column, Table
from slang.syntax import tree
from slang.syntax.deparse import title


@stored("origin")
@dataclass(frozen=True, eq=False)
class Origin:
    """How one column was made. A table numbers its origins in the order in which they came about.

    expression  what made it; None if it was read or joined, or came from a vector outside the table
    inputs      the number of the origin of each column that the expression and `by` read
    constants   the values of the other names in the expression
    type        a column of its kind that holds its least and greatest value
    sources     the columns of the file whose values went into it
    keys        the columns of the file that only grouped, matched or chose rows for it
    history     the expressions that the column of this name has been through, as text
    is_new      whether the file had no column of this name
    call        the number of the first origin that the same call of a verb made
    facts       what it found out from the rows, such as a mean; `groups` has the groups that they belong to
    """

    name: str
    type: Column
    sources: tuple[str, ...]
    keys: tuple[str, ...] = ()
    expression: tree.Node | None = None
    inputs: dict[str, int] = field(default_factory=dict)
    constants: dict[str, Column] = field(default_factory=dict)
    by: tuple[str, ...] = ()
    history: tuple[str, ...] = ()
    is_new: bool = False
    call: int = 0
    facts: tuple[Any, ...] = ()
    groups: Table | None = None

    def make(self, known: Mapping[int, Column], rows: int) -> Column:
        """Make the column from the `known` columns of other rows, and learn nothing from those rows."""
        context = Context(rows, facts=list(self.facts), replays=True, whole_table=False)
        if self.groups is not None:
            context.groups = matching_rows(self._by(known), self.groups)
            if (context.groups == len(self.groups)).any():
                note(
                    "Groups unseen in training get the mean of the groups' summaries in",
                    [self.name],
                    warns=True,
                )
        return self._evaluate(known, context)

    def learned_on(self, known: Mapping[int, Column], rows: int) -> Origin:
        """Return the same origin with the facts of other rows."""
        context, groups = Context(rows, earlier=list(self.facts), whole_table=False), None
        if self.by:
            keys = self._by(known)
            context.groups, firsts = grouped(keys.columns.values(), rows)
            groups = keys.take(firsts)
        self._evaluate(known, context)
        return replace(self, facts=tuple(context.facts), groups=groups)

    def holds(self, column: Column) -> float:
        """Return the share of a column's numbers that lie within the range that this one had."""
        if not column.kind == self.type.kind == "number" or column.missing.all():
            return np.nan
        values = column.values[~column.missing]
        return float(np.mean((values >= self.type.values[0]) & (values <= self.type.values[1])))

    def _by(self, known: Mapping[int, Column]) -> Table:
        return Table({name: known[self.inputs[name]] for name in self.by})

    def _evaluate(self, known: Mapping[int, Column], context: Context) -> Column:
        def resolve(node: tree.Node) -> Column:
            name = title(node)
            return known[self.inputs[name]] if name in self.inputs else self.constants[name]

        assert self.expression is not None and context.rows is not None
        column = Evaluator(resolve, context).column(self.expression)
        return column.take(np.zeros(context.rows, np.intp)) if len(column) == 1 else column


def type_of(column: Column) -> Column:
    """Return what an Origin keeps of a column."""
    ends = np.array(
        [np.fmin.reduce(column.values, initial=np.inf), np.fmax.reduce(column.values, initial=-np.inf)]
    )
    if column.kind == "factor":
        return replace(column, values=np.empty(0), declared=column.ordered)
    return Column(ends, column.kind, notation=column.notation)


def ancestry(origins: Mapping[int, Origin], wanted: Iterable[int]) -> list[int]:
    """Return the wanted origins and all that they were made from, earliest first."""
    found = set(wanted)
    for number in sorted(origins, reverse=True):
        if number in found:
            found.update(origins[number].inputs.values())
    return sorted(found)


def make_all(
    origins: Mapping[int, Origin], wanted: Iterable[int], given: Mapping[int, Column], rows: int
) -> dict[int, Column]:
    """Return the wanted columns and those on the way to them, made from the columns that were read."""
    known = dict(given)
    for number in ancestry(origins, wanted):
        if number not in known:
            known[number] = origins[number].make(known, rows)
    return known

"""These verbs choose and make columns."""

from __future__ import annotations

import numpy as np

from slang.core.errors import SlangError
from slang.core.params import Quoted
from slang.data.expressions.traced import Traced
from slang.data.table import Column, Table
from slang.data.verbs import Verb, VerbScope
from slang.data.verbs._common import BY, TABLE, Rest, mutated
from slang.syntax.tree import Call, Chain, Literal, Node, Unary


@Verb(
    params={"table": TABLE, "...": Quoted("`name = expression`, which may use earlier ones."), "by": BY},
    example="mtcars |> mutate(ratio = hp / wt, heavy = wt > mean(wt)) |> head",
)
def mutate(scope: VerbScope, table: Table, rest: Rest, by: Node | None) -> Table:
    """Adds columns, or replaces those of the same names. A model makes them again for new rows."""
    return mutated(scope, table, rest, scope.names(by, table) if by else ()).named("mutate")


@Verb(
    params={"table": TABLE, "...": Quoted("Names, positions, `first:last`, `-left_out` or `new = old`.")},
    example="mtcars |> select(car = model, mpg:hp, -cyl) |> head",
)
def select(scope: VerbScope, table: Table, rest: Rest) -> Table:
    """Keeps, orders and renames columns."""
    return Traced.start(table).renamed(selected(scope, table, rest))


@Verb(
    params={"table": TABLE, "...": Quoted("`new = old`, for each column to rename.")},
    example="mtcars |> rename(car = model) |> head",
)
def rename(scope: VerbScope, table: Table, rest: Rest) -> Table:
    """Renames columns, and keeps the others as they are."""
    if nameless := next((node for name, node in rest if not name), None):
        raise SlangError("Each column needs its new name.", "Write `rename(new = old)`.", nameless.span)
    every: Rest = [(None, Literal(name)) for name in table.columns]
    return select.run(scope, table, every + rest)


@Verb(params={"table": TABLE}, aliases=("colnames",), gives_vector=True, example="names(iris)")
def names_(scope: VerbScope, table: Table) -> Column:
    """The names of a table's columns."""
    return Column.coded(np.arange(len(table.columns)), list(table.columns))


@Verb(params={"table": TABLE}, gives_vector=True, example="ncol(iris)")
def ncol(scope: VerbScope, table: Table) -> Column:
    """The number of a table's columns."""
    return Column.of([len(table.columns)])


def selected(scope: VerbScope, table: Table, rest: Rest) -> dict[str, str]:
    """Return the columns that a selection keeps, each with its new name."""
    chosen: dict[str, str] = {}
    for position, (new_name, node) in enumerate(rest):
        left_out, names = _selection(scope, node, table)
        if new_name and (left_out or len(names) != 1):
            raise SlangError(f"`{new_name}` can name only one column.", span=node.span)
        if left_out:
            chosen = chosen if position else {name: name for name in table.columns}
            for name in names:
                chosen.pop(name, None)
        else:
            chosen |= {name: new_name or chosen.get(name, name) for name in names}
    if not chosen:
        raise SlangError("No column is left.", "Name the columns to keep.")
    if len(set(chosen.values())) < len(chosen):
        raise SlangError("Two columns would have the same name.")
    return chosen


def _selection(scope: VerbScope, node: Node, table: Table) -> tuple[bool, list[str]]:
    """Return whether a selection leaves its columns out, and their names."""
    order = list(table.columns)
    match node:
        case Unary("-" | "!" | "(" as operator, operand):
            left_out, names = _selection(scope, operand, table)
            return left_out != (operator != "("), names
        case Literal(float() | int() as position):
            if position not in range(1, len(order) + 1):
                raise SlangError(f"A position must be from 1 to {len(order):,}.", span=node.span)
            return False, [order[int(position) - 1]]
        case Chain((Literal(float() | int()) as first, last), (":",)):
            ends = [Literal(_selection(scope, end, table)[1][0]) for end in (first, last)]
            return False, scope.names(Chain(tuple(ends), (":",)), table)
        case Call("c", arguments) if arguments:
            parts = [_selection(scope, argument.value, table) for argument in arguments]
            if len({left_out for left_out, _ in parts}) == 1:
                return parts[0][0], [name for _, names in parts for name in names]
    return False, scope.names(node, table)

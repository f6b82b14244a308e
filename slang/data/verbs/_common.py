"""This module has the parameters and helpers that several verbs share."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import replace
from typing import Any

from slang.core.errors import SlangError
from slang.core.params import Quoted, Value
from slang.data.expressions.traced import Traced
from slang.data.groups import grouped
from slang.data.table import Array, Table
from slang.data.verbs import VerbScope
from slang.syntax.deparse import deparse
from slang.syntax.tree import Argument, Call, Chain, Formula, Literal, Name, Node, Unary

Rest = list[tuple[str | None, Node]]

TABLE = Value("The table, or the path of one.", kind="table")
BY = Quoted("The columns whose values make the groups.", None)


def unnamed(rest: Rest, hint: str) -> list[Node]:
    for name, node in rest:
        if name:
            raise SlangError(f"`{name}=` does not belong here.", hint, node.span)
    return [node for _, node in rest]


def column_name(name: str | None, node: Node) -> str:
    return name or (node.name if isinstance(node, Name) else deparse(node))


def mutated(scope: VerbScope, table: Table, rest: Rest, by: Sequence[str] = ()) -> Traced:
    made = [(column_name(name, node), node) for name, node in rest]
    return Traced.start(table).mutated(made, by, scope.resolve)


def computed(scope: VerbScope, rest: Rest, table: Table) -> Table:
    """Return a table with a column for each expression. Text in quotes names a column here."""
    names: list[str] = []
    for name, node in rest:
        if not name and (isinstance(node, Literal) or (isinstance(node, Name) and node.name in table)):
            names += scope.names(node, table)
        else:
            table = mutated(scope, table, [(name, node)])
            names.append(column_name(name, node))
    return table.select(names)


def with_names(part: Any, functions: Container[str], calls: dict[str, Call]) -> Any:
    """Return an expression with a name in place of each call of these functions, and record those calls."""
    if isinstance(part, Call) and part.name in functions:
        calls[label := deparse(part)] = part
        return Name(label, span=part.span)
    if type(part) is tuple:
        return tuple(with_names(each, functions, calls) for each in part)
    if isinstance(part, Call | Chain | Unary | Argument | Formula):
        fields = {name: each for name, each in vars(part).items() if name != "span"}
        return replace(part, **{name: with_names(each, functions, calls) for name, each in fields.items()})
    return part


def groups_by(scope: VerbScope, by: Node | None, table: Table) -> Array | None:
    if by is None:
        return None
    return grouped(table.select(scope.names(by, table)).columns.values(), len(table))[0]

"""What several verbs need: their table, their expressions, and groups of rows."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from slang.data.table import Array, Column, Table
from slang.errors import SlangError
from slang.params import Quoted, Value
from slang.syntax.deparse import deparse
from slang.syntax.tree import Literal, Name, Node
from slang.verbs import Scope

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


def for_each_row(scope: Scope, node: Node, table: Table, groups: Array | None = None) -> Column:
    column = scope.evaluate(node, table, groups)
    return column if len(column) == len(table) else column.take(np.zeros(len(table), np.intp))


def computed(scope: Scope, rest: Rest, table: Table) -> Table:
    """A column for each expression. Text in quotes names a column here."""
    columns = {}
    for name, node in rest:
        if name or not isinstance(node, Literal):
            columns[column_name(name, node)] = for_each_row(scope, node, table)
        else:
            columns |= table.select(scope.names(node, table)).columns
    return Table(columns)


def grouped(columns: Iterable[Column], rows: int) -> tuple[Array, Array]:
    """Each row's group and each group's first row. Groups are sorted, with missing values as the last."""
    groups, firsts = np.zeros(rows, np.intp), np.zeros(min(rows, 1), np.intp)
    for column in columns:
        distinct, codes = np.unique(column.values, return_inverse=True)
        _, firsts, groups = np.unique(groups * len(distinct) + codes, return_index=True, return_inverse=True)
    return groups, firsts


def groups_by(scope: Scope, by: Node | None, table: Table) -> Array | None:
    if by is None:
        return None
    return grouped(table.select(scope.names(by, table)).columns.values(), len(table))[0]

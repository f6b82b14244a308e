"""These verbs make a table from values that are typed in the spec."""

from __future__ import annotations

import math

import numpy as np

from slang.core.errors import SlangError, counted
from slang.core.limits import check_matrix
from slang.core.params import Quoted
from slang.data.table import Column, Table
from slang.data.verbs import Verb, VerbScope
from slang.data.verbs._common import Rest, column_name
from slang.syntax.tree import Literal, Pick

COLUMNS = {"...": Quoted("`name = values`, for each column.")}


@Verb(name="data.frame", params=COLUMNS, example='data.frame(wt = c(2, 3), gearbox = "manual")')
def data_frame(scope: VerbScope, rest: Rest) -> Table:
    """Makes a table from vectors. A shorter one is repeated, if it fits a whole number of times."""
    columns = _columns(scope, rest)
    rows = max(map(len, columns.values()))
    check_matrix("The table", rows, len(columns), "Use fewer values.")
    for name, column in columns.items():
        if rows % len(column):
            raise SlangError(
                f"`{name}` has {counted(len(column), 'value')}, and the table has {rows:,} rows."
            )
    return Table({name: column.take(np.arange(rows) % len(column)) for name, column in columns.items()})


@Verb(name="expand.grid", params=COLUMNS, example="expand.grid(wt = 2:4, hp = c(100, 200))")
def expand_grid(scope: VerbScope, rest: Rest) -> Table:
    """Makes a table with a row for every combination of values. The first column varies fastest."""
    columns = _columns(scope, rest)
    sizes = [len(column) for column in columns.values()]
    check_matrix("The grid", math.prod(sizes), len(sizes), "Use fewer values.")
    rows = np.arange(math.prod(sizes))
    return Table(
        {
            name: _in_given_order(column).take(rows // math.prod(sizes[:at]) % sizes[at])
            for at, (name, column) in enumerate(columns.items())
        }
    )


def _columns(scope: VerbScope, rest: Rest) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    for given, node in rest:
        picked = node.key.value if isinstance(node, Pick) and isinstance(node.key, Literal) else None
        name = column_name(given or (picked if isinstance(picked, str) else None), node)
        if name in columns:
            raise SlangError(f"`{name}` is given twice.", span=node.span)
        columns[name] = scope.vector(node)
        if not len(columns[name]):
            raise SlangError(f"`{name}` has no values.", span=node.span)
    if not columns:
        raise SlangError("The table needs a column.", "Give one, as in `x = c(5, 10)`.")
    return columns


def _in_given_order(column: Column) -> Column:
    """Order the levels of text as they first appear, as R's `expand.grid` does."""
    if column.kind != "factor" or column.declared:
        return column
    levels = tuple(dict.fromkeys(each for each in column.tolist() if each is not None))
    return Column.coded(column.codes_in(levels), levels)

"""This module makes the summaries that give a group several rows, because they ask for several quantiles."""

from __future__ import annotations

import functools
from contextlib import suppress

import numpy as np

from slang.core.declaration import keywords
from slang.core.errors import SlangError
from slang.data.expressions.arguments import bind
from slang.data.expressions.evaluator import Evaluator
from slang.data.expressions.functions import FUNCTIONS, Context
from slang.data.expressions.operators import common_length
from slang.data.groups import stable_order
from slang.data.table import Array, Column, Table
from slang.data.tally import TALLIED
from slang.data.verbs import VerbScope
from slang.data.verbs._common import Rest, column_name, with_names
from slang.syntax.tree import Call, Literal, Name, Node, names_in

_SUMMARIES = (*TALLIED, "median", "quantile", "n", "n_distinct")


class _NeedsOwnRows(Exception):
    """This says that an expression can only be evaluated on one group's rows at a time."""


def has_several_values(node: Node) -> bool:
    """Tell whether a summary asks for several quantiles."""
    if not (isinstance(node, Call) and node.name == "quantile"):
        return False
    probs = [
        each.value
        for at, each in enumerate(node.arguments)
        if each.name == "probs" or (at == 1 and not each.name)
    ]
    return not probs or not isinstance(probs[0], Literal)


def several_rows_a_group(
    scope: VerbScope, table: Table, rest: Rest, keys: Table, groups: Array, firsts: Array
) -> Table:
    """Return the summaries of one group after another, with a row for each of their several values."""
    named = [(column_name(name, node), node) for name, node in rest]
    if len(firsts) > 1:
        with suppress(SlangError, _NeedsOwnRows):  # An error is raised again below, in one group's terms.
            made = {name: _of_all_groups(scope, table, node, groups, firsts) for name, node in named}
            return _recycled(keys.take(firsts).columns | made, len(firsts))
    order, parts = stable_order(groups), []
    for rows in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        part = Table(table.columns).take(rows)
        evaluator = Evaluator(functools.partial(scope.resolve, table=part), Context(len(part)))
        own = {name: evaluator.column(node) for name, node in named}
        parts.append(_recycled(keys.take(rows[:1]).columns | own, 1))
    return Table.concat(parts)


def _recycled(columns: dict[str, Column], count: int) -> Table:
    """Give `count` groups their rows. A column has the first value of each group, then the second of each."""
    size = common_length(*(each.take(slice(None, None, count)) for each in columns.values()))
    group, place = np.divmod(np.arange(count * size), size or 1)
    return Table({name: each.take((place * count + group) % len(each)) for name, each in columns.items()})


def _of_all_groups(scope: VerbScope, table: Table, node: Node, groups: Array, firsts: Array) -> Column:
    """Return the values of a constant, of a summary, or of arithmetic on summaries that have one value."""
    calls: dict[str, Call] = {}
    outer, count = with_names(node, _SUMMARIES, calls), len(firsts)
    found = Table({label: _summary(scope, table, call, groups, firsts) for label, call in calls.items()})
    if isinstance(outer, Name) and calls:
        return found[outer.name]

    def on(rows: Table) -> Column:
        context = Context(len(rows), np.arange(len(rows)))
        column = Evaluator(functools.partial(scope.resolve, table=rows), context).column(outer)
        if context.facts or context.uses_order:
            raise _NeedsOwnRows
        return column

    if any(name in table and name not in calls for name in names_in(outer)):
        raise _NeedsOwnRows
    if not calls:
        return (constant := on(found)).take(np.arange(len(constant)).repeat(count))
    first, column = on(found.take(slice(1))), on(found)
    if (
        len(first) != 1
        or column.levels
        or any(len(each) != count for each in (column, *found.columns.values()))
    ):
        raise _NeedsOwnRows
    return column


def _summary(scope: VerbScope, table: Table, call: Call, groups: Array, firsts: Array) -> Column:
    """Return a summary of values that each row has by itself, with parameters that all groups share."""
    function, context = FUNCTIONS[call.name], Context(len(table), groups)
    params = bind(function, call, Evaluator(functools.partial(scope.resolve, table=table), context).argument)
    nodes = bind(function, call, lambda _name, _param, node: node)
    varying = [
        name
        for name, node in nodes.items()
        if isinstance(node, Node) and any(map(table.__contains__, names_in(node)))
    ]
    if (
        context.learns
        or context.uses_order
        or (params and (varying != ["x"] or len(params["x"]) != len(table)))
    ):
        raise _NeedsOwnRows
    calls = [params | {"probs": (each,)} for each in params["probs"]] if "probs" in params else [params]
    with np.errstate(all="ignore"):
        return Column.concat([function.run(context, **keywords(each)).take(firsts) for each in calls])

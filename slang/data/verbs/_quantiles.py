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
from slang.data.verbs._common import Rest, column_name
from slang.syntax.tree import Call, Literal, Node, names_in

_SUMMARIES = (*TALLIED, "median", "quantile", "n", "n_distinct")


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
        with suppress(SlangError):  # An error is raised again below, in the terms of one group.
            made = {name: _of_all_groups(scope, table, node, groups, firsts) for name, node in named}
            if all(made.values()):
                return _recycled(keys.take(firsts).columns | made, len(firsts))  # type: ignore[arg-type]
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


def _of_all_groups(scope: VerbScope, table: Table, node: Node, groups: Array, firsts: Array) -> Column | None:
    """Return the values of a constant or of one summary. Any other expression needs each group's own rows."""
    context = Context(len(table), groups)
    evaluator = Evaluator(functools.partial(scope.resolve, table=table), context)

    def is_constant(node: Node) -> bool:
        return not any(name in table for name in names_in(node))

    if not (isinstance(node, Call) and node.name in _SUMMARIES):
        column = evaluator.column(node)
        if not is_constant(node) or context.learns or context.uses_order:
            return None
        return column.take(np.arange(len(column)).repeat(len(firsts)))
    function = FUNCTIONS[node.name]
    params = bind(function, node, evaluator.argument)
    nodes = bind(function, node, lambda _name, _param, node: node)
    if (
        context.learns
        or context.uses_order
        or any(
            is_constant(each) or len(params[name]) != len(table) if name == "x" else not is_constant(each)
            for name, each in nodes.items()
            if isinstance(each, Node)
        )
    ):
        return None
    calls = [params | {"probs": (each,)} for each in params["probs"]] if "probs" in params else [params]
    with np.errstate(all="ignore"):
        return Column.concat([function.run(context, **keywords(each)).take(firsts) for each in calls])

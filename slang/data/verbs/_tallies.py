"""This module summarises a large table. It tallies batches, and the usual verb finishes the work."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from slang.core.notes import collecting
from slang.data.collation import sorted_levels
from slang.data.expressions.arguments import bind
from slang.data.expressions.functions import FUNCTIONS
from slang.data.expressions.traced import Traced
from slang.data.groups import grouped
from slang.data.large import memory
from slang.data.large.rowwise import is_rowwise
from slang.data.large.table import Large, check_room
from slang.data.numbers import is_number
from slang.data.table import Array, Column, Table
from slang.data.tally import TALLIED, Tally
from slang.data.verbs import VerbScope, summaries
from slang.data.verbs._common import Rest, column_name, computed, mutated, with_names
from slang.syntax import tree

# This has the keys of some groups, their sizes, and the parts of a tally for each value.
Tallied = tuple[Table, Array, list[Array]]


def mentioned(
    scope: VerbScope, table: Large, nodes: Iterable[tree.Node | None], by: tree.Node | None = None
) -> set[str]:
    """Return the columns that some expressions and `by` may use. Text in quotes may name one."""
    parts = [part for node in nodes if node for part in tree.walk(node)]
    names = {each.name for each in parts if isinstance(each, tree.Name)}
    names |= {str(each.value) for each in parts if isinstance(each, tree.Literal)}
    return (names & table.columns.keys()) | set(scope.names(by, table.first) if by else ())


def all_rowwise(scope: VerbScope, table: Large, rest: Rest) -> bool:
    """Tell whether all expressions are row-wise. Each may use those before it."""
    first = table.first
    for name, node in rest:
        if not is_rowwise(node, table, first, scope.resolve):
            return False
        with collecting():
            first = mutated(scope, first, [(name, node)])
    return True


def tallied(
    table: Large, names: set[str], keys: Callable[[Table], Table], values: Callable[[Table], list[Column]]
) -> Tallied:
    """Return the sorted groups of all rows, with a tally of each of the values that a batch gives."""

    def of_batch(batch: Traced) -> Tallied:
        rows = len(batch.row_numbers)
        with collecting():
            own, columns = Table(keys(batch).columns), values(batch)
        groups, firsts = grouped(own.columns.values(), rows)
        size = len(firsts) if own.columns else 1
        parts = [Tally.of(np.broadcast_to(each.values, rows), groups, size).parts() for each in columns]
        return own.take(firsts), np.bincount(groups, minlength=size), parts

    return _total(table.each(lambda _, part: _total(map(of_batch, part.batches(names)))))


def _total(tallies: Iterable[Tallied]) -> Tallied:
    done: list[Tallied] = []
    for each in tallies:
        done.append(each)
        if sum(len(sizes) for _, sizes, _ in done[1:]) > max(len(done[0][1]), memory.CELLS_A_BATCH // 8):
            done = [_merged(done)]
            width = 4 * (len(each[0].columns) + 6 * len(each[2]) + 1)
            check_room("A row for each group", len(done[0][1]), width, "Use fewer groups.")
    return _merged(done)


def _merged(done: Sequence[Tallied]) -> Tallied:
    keys = Table({name: _stacked([each[0][name] for each in done]) for name in done[0][0].columns})
    sizes = np.concatenate([each[1] for each in done])
    groups, firsts = grouped(keys.columns.values(), len(sizes))
    parts = [Tally(groups, len(firsts), *np.hstack(each)).parts() for each in zip(*(p for _, _, p in done))]
    return keys.take(firsts), np.bincount(groups, sizes, len(firsts)), parts


def _stacked(parts: Sequence[Column]) -> Column:
    """Stack columns. If each has its own levels, as `factor(x)` gives, they get the order of all of them."""
    column = Column.concat(parts)
    if not column.declared or all(each.levels == column.levels for each in parts):
        return column
    are_numbers = all(map(is_number, column.levels))
    levels = tuple(sorted(column.levels, key=float)) if are_numbers else sorted_levels(column.levels)
    return replace(column, values=column.codes_in(levels), levels=levels)


def _answer(parts: Array, name: str, na_rm: bool) -> Array:
    return Tally(np.arange(parts.shape[1]), parts.shape[1], *parts).answer(name, na_rm)


def count(scope: VerbScope, table: Large, rest: Rest, sort: bool, wt: tree.Node | None) -> Table | None:
    with collecting():
        summaries.count.run(scope, Traced.start(table.first), rest, sort, wt)
    weights = [wt] if wt else []
    if not (all_rowwise(scope, table, rest) and all_rowwise(scope, table, [(None, w) for w in weights])):
        return None
    keys, sizes, parts = tallied(
        table,
        mentioned(scope, table, [*(node for _, node in rest), wt]),
        lambda batch: computed(scope, rest, batch),
        lambda batch: [scope.evaluate(node, batch) for node in weights],
    )
    totals = tree.Known(Column(_answer(parts[0], "sum", True) if wt else sizes))
    rows = Traced.start(keys if rest else Table.of({"n": sizes}))
    return summaries.count.run(scope, rows, [(None, tree.Name(name)) for name in keys.columns], sort, totals)


def summarise(scope: VerbScope, table: Large, rest: Rest, by: tree.Node | None) -> Table | None:
    with collecting():
        summaries.summarise.run(scope, table.first, rest, by)
    names = scope.names(by, table.first) if by else []
    calls: dict[str, tree.Call] = {}
    outer: Rest = [(column_name(name, node), with_names(node, ("n", *TALLIED), calls)) for name, node in rest]
    given = {
        label: bind(FUNCTIONS[call.name], call, lambda _name, _param, node: node)
        for label, call in calls.items()
        if call.name != "n"
    }
    inner = [each["x"] for each in given.values()]
    if mentioned(scope, table, [_named_only(node) for _, node in outer]).difference(names) or not all(
        mentioned(scope, table, [_named_only(node)]) and is_rowwise(node, table, table.first, scope.resolve)
        for node in inner
    ):
        return None
    distinct = list(dict.fromkeys(inner))
    # A tally cannot keep the offset that each time was written with.
    if any((zone := scope.evaluate(node, table.first).zone) and not zone.name for node in distinct):
        return None
    keys, sizes, parts = tallied(
        table,
        mentioned(scope, table, inner, by),
        lambda batch: batch.select(names),
        lambda batch: [scope.evaluate(node, batch) for node in distinct],
    )
    made = dict.fromkeys(calls or ["n()"], Column(sizes))
    for label, params in given.items():
        call, skips = calls[label], params["na.rm"]
        na_rm = bool(scope.vector(skips).values[0]) if isinstance(skips, tree.Node) else skips
        like = scope.evaluate(call, table.first)
        values = _answer(parts[distinct.index(params["x"])], call.name, na_rm)
        made[label] = Column(values, like.kind).in_zone(like.zone.name if like.zone else None)
    return summaries.summarise.run(scope, keys.with_columns(made), outer, by and tree.Known(Column.of(names)))


def _named_only(node: tree.Node) -> tree.Node:
    """Return just the names of an expression, since text in quotes names no column in a summary."""
    return tree.Chain(tuple(map(tree.Name, tree.names_in(node))), ())

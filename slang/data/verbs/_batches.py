"""This module runs verbs on a large table. Row-wise ones wait, and run on each batch by their own code."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from slang.core.notes import collecting
from slang.core.unknown import UNKNOWN, is_unknown
from slang.data.expressions.evaluator import Evaluator
from slang.data.expressions.functions import Context
from slang.data.expressions.traced import Traced
from slang.data.groups import matching_rows, sorted_unique
from slang.data.large.table import Large, Stage, check_room
from slang.data.table import Array, Column, Table
from slang.data.verbs import Verb, VerbScope
from slang.data.verbs._common import column_name
from slang.data.verbs._tallies import all_rowwise, count, mentioned, summarise, tallied
from slang.data.verbs.reshape import join_keys
from slang.data.verbs.rows import sample_places
from slang.syntax.tree import Node


def run_large(verb: Verb, scope: VerbScope, table: Large, **params: Any) -> Any:
    """Return what a verb gives. A verb that needs all rows reads them."""
    if verb.name in ("names", "ncol"):
        return verb.run(scope, table=table.first)
    if verb.name in _STAGES:
        with collecting():
            first = verb.run(scope, table=Traced.start(table.first), **params)
        made = _staged(verb, scope, table, first, params)
    else:
        made = _COMBINED[verb.name](scope, table, **params) if verb.name in _COMBINED else None
    if made is not None:
        return made
    names = None
    if verb.name in ("summarise", "count", "distinct") and params["rest"]:
        nodes = [*(node for _, node in params["rest"]), params.get("wt")]
        names = mentioned(scope, table, nodes, params.get("by")) or None
    return verb.run(scope, table=table.whole(f"This `{verb.name}`", names), **params)


def _staged(
    verb: Verb, scope: VerbScope, table: Large, first: Traced, params: dict[str, Any]
) -> Large | None:
    rest, every = params.get("rest", []), set(table.columns)

    def apply(batch: Traced) -> Traced:
        return verb.run(scope, table=batch, **params)

    def value(node: Node, rows: Table) -> Column:
        return Evaluator(lambda leaf: scope.resolve(leaf, rows), Context(len(rows))).column(node)

    if verb.name in ("select", "rename"):
        old = {name: min(Traced.start(first).sources([name])) for name in first.columns}
        new = {own: name for name, own in old.items()}
        stage = Stage(
            lambda batch: batch.renamed({own: name for own, name in new.items() if own in batch}),
            lambda names: {old[name] for name in names} or {next(iter(new))},
            keeps_rows=True,
            kept=old,
        )
        return table.then(stage, first)
    kept = every
    if verb.name == "drop_na":
        used = {name for _, node in rest for name in scope.names(node, table.first)} or every
    elif "other" in params:
        # A name that both tables have decides the names of the joined columns.
        used = {*join_keys(scope, params["by"], table.first, params["other"]), *params["other"].columns}
        used |= (suffixed := {name for name in every if name.endswith((".x", ".y"))})
        kept = (every & first.columns.keys()) - suffixed
    elif all_rowwise(scope, table, rest):
        used = mentioned(scope, table, [node for _, node in rest], params["by"])
        if verb.name == "mutate":
            kept = every - {column_name(name, node) for name, node in rest}
        else:
            narrowed = table.source.narrowed([node for _, node in rest], table.source_names, value)
            table = replace(table, source=narrowed)
    else:
        return None
    stage = Stage(apply, lambda names: (names | used) & every, verb.name == "mutate", dict(zip(kept, kept)))
    return table.then(stage, first)


def _nrow(scope: VerbScope, table: Large) -> Column:
    return Column.of([table.rows])


def _head(scope: VerbScope, table: Large, n: int) -> Table:
    count = max(table.rows + n, 0) if n < 0 else n
    check_room("`head`", min(count, table.source.rows), len(table.columns))
    return table.head(count)


def _tail(scope: VerbScope, table: Large, n: int) -> Table:
    check_room("`tail`", min(n, table.rows), len(table.columns))
    return _at_places(table, np.arange(max(table.rows - n, 0), table.rows), None, np.array([table.rows]))


def _slice_sample(scope: VerbScope, table: Large, by: Node | None, **how: Any) -> Table:
    if is_unknown(scope.seed):
        return UNKNOWN
    keys, sizes = None, np.array([table.rows])
    if by:
        names = scope.names(by, table.first)
        keys, sizes, _ = tallied(table, set(names), lambda batch: batch.select(names), lambda batch: [])

    def check(rows: int) -> None:
        check_room("The sample", rows, len(table.columns), "Draw fewer rows.")

    return _at_places(table, sample_places(sizes.astype(int), scope.seed, check, **how), keys, sizes)


def _at_places(table: Large, places: Array, keys: Table | None, sizes: Array) -> Table:
    """Return the rows that would have these places if the table were sorted into the groups of `keys`."""
    wanted = np.append(sorted_unique(places), np.iinfo(np.intp).max)

    def groups_of(batch: Table) -> Array:
        return np.zeros(len(batch), np.intp) if keys is None else matching_rows(batch, keys)

    def counted(_: int, part: Large) -> Any:
        assert keys is not None
        return sum(np.bincount(groups_of(each), minlength=len(keys)) for each in part.batches(keys.columns))

    # This has the rows of each group in each part.
    shares = np.array(table.sizes)[:, None] if keys is None else np.array(list(table.each(counted)))
    firsts = (np.cumsum(sizes) - sizes + np.cumsum(shares, axis=0) - shares).astype(np.intp)

    def choices(at: int, part: Large) -> Iterator[tuple[Traced, Array]]:
        starts = firsts[at].copy()
        for batch in part.batches(part.columns):
            groups = groups_of(batch)
            counts, own = np.bincount(groups, minlength=len(starts)), np.empty(len(batch), np.intp)
            shifts = np.repeat(starts - np.cumsum(counts) + counts, counts)
            own[np.argsort(groups, kind="stable")] = np.arange(len(batch)) + shifts
            starts += counts
            yield batch, np.flatnonzero(wanted[np.searchsorted(wanted, own)] == own)

    rows = table.gathered(choices, table.columns)
    return rows.take(np.argsort(groups_of(rows), kind="stable")[np.searchsorted(wanted, places)])


_STAGES = ("filter", "mutate", "select", "rename", "drop_na", "left_join", "inner_join")
# Each of these returns None if it cannot be worked out batch by batch.
_COMBINED: dict[str, Callable[..., Any]] = {
    "nrow": _nrow,
    "head": _head,
    "tail": _tail,
    "slice_sample": _slice_sample,
    "summarise": summarise,
    "count": count,
}

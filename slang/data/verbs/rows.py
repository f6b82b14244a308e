"""These verbs choose and order rows."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from slang.core.errors import SlangError
from slang.core.limits import check_matrix
from slang.core.params import Flag, Number, Quoted, Value, Whole
from slang.core.unknown import UNKNOWN, is_unknown
from slang.data.expressions.traced import Traced
from slang.data.groups import grouped, sorted_rows, stable_order
from slang.data.table import Array, Column, Table
from slang.data.verbs import Verb, VerbScope
from slang.data.verbs._common import BY, TABLE, Rest, computed, groups_by, unnamed
from slang.syntax.tree import Call, Node, Unary


@Verb(
    params={"table": TABLE, "...": Quoted("Conditions, all of which a row must meet."), "by": BY},
    example="mtcars |> filter(cyl == 4, mpg > 30)",
)
def filter_(scope: VerbScope, table: Table, rest: Rest, by: Node | None) -> Table:
    """Keeps the rows for which every condition is TRUE. A row whose condition is NA is left out."""
    kept, groups = np.ones(len(table), bool), groups_by(scope, by, table)
    for node in (conditions := unnamed(rest, "To compare, write `==`.")):
        condition = scope.evaluate(node, table, groups)
        if condition.kind != "logical" and not condition.missing.all():
            raise SlangError("A condition must be TRUE or FALSE.", "Compare, as in `x > 0`.", node.span)
        kept &= condition.values == 1
    return Traced.start(table).filtered(kept, conditions).named("filter")


@Verb(
    params={"table": TABLE, "...": Quoted("What to sort by; `desc(x)` or `-x` puts the largest first.")},
    example="mtcars |> arrange(cyl, desc(mpg)) |> head",
)
def arrange(scope: VerbScope, table: Table, rest: Rest) -> Table:
    """Sorts rows. Ties keep their order, and missing values come last."""

    def key(node: Node) -> Array:
        match node:
            case Call("desc", (argument,)):
                return -key(argument.value)
            case Unary("-", operand):
                return -key(operand)
        return next(iter(computed(scope, [(None, node)], table).columns.values())).values

    nodes = unnamed(rest, "Write `desc(x)` to put the largest first.")
    return (
        Traced.start(table).arranged(sorted_rows([*map(key, nodes)], len(table)), nodes) if nodes else table
    )


_SHOWN = Value("The table, or the path of one. If absent, the current table.", None, kind="table")


@Verb(
    params={"table": _SHOWN, "n": Whole("How many rows to keep, or if negative, to leave off the end.", 6)},
    example="iris |> head(3)",
)
def head(scope: VerbScope, table: Table | None, n: int) -> Table:
    """Keeps the first rows."""
    table = scope.current_table() if table is None else table
    return table if table is UNKNOWN else table.take(slice(n))


@Verb(params={"table": TABLE, "n": Whole("How many rows to keep.", 6, low=0)}, example="iris |> tail(3)")
def tail(scope: VerbScope, table: Table, n: int) -> Table:
    """Keeps the last rows."""
    return table.take(slice(max(len(table) - n, 0), None))


@Verb(params={"table": TABLE}, gives_vector=True, example="nrow(iris)")
def nrow(scope: VerbScope, table: Table) -> Column:
    """The number of a table's rows."""
    return Column.of([len(table)])


@Verb(
    params={
        "table": TABLE,
        "n": Whole("How many rows to draw from each group. If there are fewer, all are kept.", None, low=0),
        "prop": Number("The share of rows to draw, in place of `n`.", None, low=0),
        "replace": Flag("Whether a row may be drawn again.", False),
        "by": BY,
    },
    example="iris |> slice_sample(n=2, by=Species)",
)
def slice_sample(
    scope: VerbScope, table: Table, n: int | None, prop: float | None, replace: bool, by: Node | None
) -> Table:
    """Draws rows at random, by the spec's seed."""
    if is_unknown(scope.seed):
        return UNKNOWN
    groups = groups_by(scope, by, table)
    sizes = np.array([len(table)]) if groups is None else np.bincount(groups)

    def check(rows: int) -> None:
        check_matrix("The sample", rows, len(table.columns), "Draw fewer rows.")

    places = sample_places(sizes, scope.seed, check, n, prop, replace)
    return table.take(places if groups is None else stable_order(groups)[places])


def sample_places(
    sizes: Array, seed: int, check: Callable[[int], None], n: int | None, prop: float | None, replace: bool
) -> Array:
    """Draw places among rows that are sorted into groups of these sizes. `check` may refuse their number."""
    if (n is None) == (prop is None):
        raise SlangError("`slice_sample` takes either `n` or `prop`.")
    counts = np.full(len(sizes), n) if prop is None else np.floor(prop * sizes + 1e-9)
    counts = np.where(sizes > 0, counts, 0) if replace else np.minimum(counts, sizes)
    check(int(counts.sum()))
    rng, starts = np.random.default_rng(seed % 2**32), np.cumsum(sizes) - sizes
    if replace or counts.max(initial=0) <= 1:  # No draw depends on another.
        groups = np.repeat(np.arange(len(sizes)), counts.astype(np.intp))
        return starts[groups] + rng.integers(sizes[groups])
    drawn = (start + rng.choice(size, int(count), False) for start, size, count in zip(starts, sizes, counts))
    return np.concatenate(list(drawn))


@Verb(
    params={"table": TABLE, "...": Quoted("The columns to compare and keep. If absent, all.")},
    example="mtcars |> distinct(cyl, gear)",
)
def distinct(scope: VerbScope, table: Table, rest: Rest) -> Table:
    """Keeps the first of each set of equal rows."""
    table = computed(scope, rest, table) if rest else table
    return table.take(np.sort(grouped(table.columns.values(), len(table))[1])).named("distinct")


@Verb(
    params={
        "table": TABLE,
        "...": Quoted("The columns to look at. If absent, all."),
        "max": Number("The share of a row that may be missing.", 0.0, low=0, high=1),
    },
    example="airquality |> drop_na(max=0.2) |> describe",
)
def drop_na(scope: VerbScope, table: Table, rest: Rest, max: float) -> Table:
    """Leaves out rows with missing values."""
    nodes = unnamed(rest, "Name columns, or give the share that may be missing as `max=0.2`.")
    names = {name for node in nodes for name in scope.names(node, table)} or table.columns.keys()
    missing = sum((table[name].missing for name in names), np.zeros(len(table), int))
    return table.take(missing <= max * len(names) + 1e-9).named("drop_na")

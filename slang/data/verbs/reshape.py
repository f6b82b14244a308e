"""These verbs join tables and spread them out."""

from __future__ import annotations

import numpy as np

from slang.core.errors import SlangError, counted, listing
from slang.core.limits import check_matrix
from slang.core.notes import note
from slang.core.params import Quoted, Value
from slang.data.expressions.carried import joined
from slang.data.expressions.traced import Traced
from slang.data.groups import grouped, shared_groups, stable_order
from slang.data.table import Array, Column, Table
from slang.data.verbs import Verb, VerbScope
from slang.data.verbs._common import TABLE
from slang.syntax.tree import Call, Node

_JOIN = {
    "table": TABLE,
    "other": Value("The table to match rows in.", kind="table"),
    "by": Quoted('The columns to match, or `c(here="there")`. If absent, all that both have.', None),
}


@Verb(params=_JOIN, example="mtcars |> select(model, cyl) |> left_join(count(mtcars, cyl), by=cyl) |> head")
def left_join(scope: VerbScope, table: Table, other: Table, by: Node | None) -> Table:
    """Adds the columns of matching rows. A row with no match gets NA, and one with several is repeated."""
    return _join(scope, table, other, by, keeps_unmatched=True)


@Verb(params=_JOIN, example="mtcars |> select(model, cyl) |> inner_join(head(count(mtcars, cyl), 1), by=cyl)")
def inner_join(scope: VerbScope, table: Table, other: Table, by: Node | None) -> Table:
    """Adds the columns of matching rows. A row with no match is left out, and one with several repeated."""
    return _join(scope, table, other, by, keeps_unmatched=False)


def _join(scope: VerbScope, table: Table, other: Table, by: Node | None, keeps_unmatched: bool) -> Table:
    keys = join_keys(scope, by, table, other)
    pairs = [(other[there], table[here]) for here, there in keys.items()]
    groups, firsts = shared_groups(pairs, len(other) + len(table))
    theirs, ours = np.split(groups, [len(other)])
    order, sizes = stable_order(theirs), np.bincount(theirs, minlength=len(firsts))
    starts, matches = (sizes.cumsum() - sizes)[ours], sizes[ours]
    copies = np.maximum(matches, 1) if keeps_unmatched else matches
    width = len(table.columns) + len(other.columns)
    check_matrix("The joined table", int(copies.sum()), width, "Join on columns that tell the rows apart.")
    if unmatched := int((matches == 0).sum()):
        note(f"{counted(unmatched, 'row')} had no match in the other table.")
    if repeated := int((matches > 1).sum()):
        note(f"{counted(repeated, 'row')} had several matches, so the table now has {copies.sum():,} rows.")
    rows: Array | slice = slice(None)
    places = np.where(matches > 0, starts, len(other))
    if (copies != 1).any():
        rows = np.repeat(np.arange(len(table)), copies)
        places = (places - copies.cumsum() + copies)[rows] + np.arange(len(rows))
    found = np.append(order, len(other))[places]
    added = other.without(*keys.values())
    taken = {*table.columns, *added.columns}

    def apart(name: str, clashes: bool, suffix: str) -> str:
        while clashes:
            name += suffix
            clashes = name in taken
        return name

    new_names = {name: apart(name, name in added and name not in keys, ".x") for name in table.columns}
    left = Traced.start(table).take(rows).renamed(new_names)
    new_names = {name: apart(name, name in table, ".y") for name in added.columns}
    return joined(left, Traced.start(other), new_names, found, keys)


def join_keys(scope: VerbScope, by: Node | None, table: Table, other: Table) -> dict[str, str]:
    if by is None:
        keys = {name: name for name in table.columns if name in other}
        if not keys:
            raise SlangError("The tables have no column in common.", 'Match two with `by=c(here="there")`.')
        note("Joined by", keys)
    else:
        is_list = isinstance(by, Call) and by.name == "c"
        entries = [(each.name, each.value) for each in by.arguments] if is_list else [(None, by)]  # type: ignore[attr-defined]
        keys = {here or there: there for here, node in entries for there in scope.names(node, other)}
    for here, there in keys.items():
        ours, theirs = table[here], other[there]
        if ours.kind != theirs.kind and not (ours.missing.all() or theirs.missing.all()):
            message = (
                f"`{here}` is a {ours.kind} in the first table, but `{there}` a {theirs.kind} in the other."
            )
            raise SlangError(message, "Give both one type, with `mutate` or with `types` in `read`.")
    return keys


@Verb(
    params={
        "table": TABLE,
        "names": Quoted("The column whose values name the new columns.", aliases=("names_from",)),
        "values": Quoted("The column that fills them.", aliases=("values_from",)),
        "fill": Value(
            "What a cell gets when no row gives it a value. If absent, NA.",
            None,
            kind="vector",
            aliases=("values_fill",),
        ),
    },
    example="mtcars |> count(cyl, gear) |> select(-share) |> pivot_wider(names=gear, values=n, fill=0)",
)
def pivot_wider(scope: VerbScope, table: Table, names: Node, values: Node, fill: Column | None) -> Table:
    """Spreads one column over several, with a row for each combination of the remaining columns."""
    used = [*scope.names(names, table), *scope.names(values, table)]
    if len(used) != 2:
        raise SlangError("`names` and `values` each take one column.")
    labels, cells, keys = table[used[0]], table[used[1]], table.without(*used)
    rows, first_rows = _as_they_appear(list(keys.columns.values()), len(table))
    places, first_places = _as_they_appear([labels], len(table))
    new_names = [name or "NA" for name in labels.take(first_places).as_factor().tolist()]
    if clashes := [name for name in new_names if name in keys]:
        raise SlangError(
            f"The table already has a column {listing(clashes)}.", "Give it another name with `rename`."
        )
    check_matrix("The wide table", len(first_rows), len(new_names), "Leave out columns that tell rows apart.")
    sources = np.full((len(new_names), len(first_rows)), len(table))
    sources[places, rows] = np.arange(len(table))
    if len(lost := np.flatnonzero(sources[places, rows] != np.arange(len(table)))):
        pair = f"{lost[0] + 1:,} and {sources[places[lost[0]], rows[lost[0]]] + 1:,}"
        message = f"Rows {pair} both give a value for one cell of `{new_names[places[lost[0]]]}`."
        raise SlangError(message, "Make them one first, with `summarise` or `distinct`.")
    fill = Column(np.array([np.nan])) if fill is None else fill
    if len(fill) != 1 or not (fill.kind == cells.kind or fill.missing.all()):
        raise SlangError(f"`fill` must be one value of the type of `{used[1]}`, which is a {cells.kind}.")
    cells = Column.concat([cells, fill])
    wide = {name: cells.take(source) for name, source in zip(new_names, sources)}
    return keys.take(first_rows).with_columns(wide).named("pivot_wider")


def _as_they_appear(columns: list[Column], rows: int) -> tuple[Array, Array]:
    groups, firsts = grouped(columns, rows)
    order = stable_order(firsts)
    return stable_order(order)[groups], firsts[order]

"""These verbs stack tables, or the columns of one table, on top of each other."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from slang.core.errors import SlangError, listing
from slang.core.limits import check_matrix
from slang.core.notes import note
from slang.core.params import Flag, Quoted, String, Value
from slang.data.expressions.carried import stacked
from slang.data.expressions.traced import Traced
from slang.data.table import Column, Table
from slang.data.verbs import Verb, VerbScope
from slang.data.verbs._common import TABLE, Rest, unnamed
from slang.data.verbs.columns import selected
from slang.syntax.tree import Node


def _require_one_type(columns: Mapping[str, Column], what: str) -> None:
    """Refuse to stack numbers with text or dates. Each key says where its column stands."""
    kinds = {
        each.kind.replace("logical", "number"): at for at, each in columns.items() if not each.missing.all()
    }
    if len(kinds) > 1:
        said = " and ".join(f"a {kind} in {place}" for kind, place in kinds.items())
        raise SlangError(
            f"{what} would be {said}.", "Give them one type, with `mutate` or with `types` in `read`."
        )


@Verb(
    aliases=("rbind",),
    params={
        "...": Value("The tables, or their paths.", kind="table"),
        ".id": String("A name for a new column that says which table each row came from.", None),
    },
    example='bind_rows(first = head(mtcars, 2), light = filter(mtcars, wt < 1.7), .id="part")',
)
def bind_rows(scope: VerbScope, rest: list[tuple[str | None, Table]], _id: str | None) -> Table:
    """Stacks tables. Columns are matched by name, and one that a table lacks is missing in its rows."""
    if not rest:
        raise SlangError("`bind_rows` needs a table.")
    labels, tables = [label or str(at) for at, (label, _) in enumerate(rest, 1)], [table for _, table in rest]
    names = dict.fromkeys(name for table in tables for name in table.columns)
    for name in names:
        parts = {f"table {label}": table[name] for label, table in zip(labels, tables) if name in table}
        _require_one_type(parts, f"`{name}`")
    if partial := [name for name in names if not all(name in table for table in tables)]:
        note("Some of the stacked tables lack these columns, which are missing there", partial)
    check_matrix(
        "The stacked table", sum(map(len, tables)), len(names), "Choose columns with `select` first."
    )
    whole = stacked([Traced.start(table) for table in tables])
    if _id is None:
        return whole
    if _id in whole:
        raise SlangError(f"The tables already have a column `{_id}`.", "Give `.id` another name.")
    part = Column.of(labels).take(np.repeat(np.arange(len(tables)), [len(table) for table in tables]))
    return whole.with_columns({_id: part}).select([_id, *names])


@Verb(
    params={
        "table": TABLE,
        "...": Quoted("The columns to stack, written as for `select`."),
        "cols": Quoted("The same, by name.", None),
        "names": String("The new column for their names.", "name", aliases=("names_to",)),
        "values": String("The new column for their values.", "value", aliases=("values_to",)),
        "values_drop_na": Flag("Whether to leave out the rows whose value is missing.", False),
    },
    example='iris |> pivot_longer(-Species, names="part", values="cm") |> head',
)
def pivot_longer(
    scope: VerbScope,
    table: Table,
    rest: Rest,
    cols: Node | None,
    names: str,
    values: str,
    values_drop_na: bool,
) -> Table:
    """Stacks several columns into one, with a row for each of their cells. It undoes `pivot_wider`."""
    nodes = unnamed(rest, "Name the new columns with `names=` and `values=`.") + ([cols] if cols else [])
    chosen = list(selected(scope, table, [(None, node) for node in nodes]))
    kept = Traced.start(table).without(*chosen)
    if clashes := [name for name in (names, values) if name in kept or names == values]:
        raise SlangError(f"The table already has a column {listing(clashes[:1])}.", "Choose another name.")
    _require_one_type({f"`{name}`": table[name] for name in chosen}, f"`{values}`")
    check_matrix("The long table", len(table) * len(chosen), len(kept.columns) + 2, "Stack fewer columns.")
    rows, which = np.divmod(np.arange(len(table) * len(chosen)), len(chosen))
    cells = Column.concat([table[name] for name in chosen]).take(which * len(table) + rows)
    long = Traced.start(kept).take(rows).with_columns({names: Column.coded(which, chosen)})
    long = long.with_given(values, cells, {values, *Traced.start(table).sources(chosen)})
    return long.take(~cells.missing) if values_drop_na else long

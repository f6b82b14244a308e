"""How the origins of columns are carried through summaries, joins and stacking."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from slang.data.expressions.origins import ancestry
from slang.data.expressions.traced import Summed, Traced
from slang.data.table import Array, Column, Table


def summed_up(
    table: Traced, summaries: Table, groups: Array, read: Mapping[str, Collection[str]], by: Collection[str]
) -> Traced:
    """Return `summaries`, traced to the rows' `groups` and to the columns that each summary `read`."""
    places = np.full(len(table.file) + 1, -1)
    places[table.row_numbers] = groups
    summed = (
        Summed(table.summed.file, places[table.summed.places])
        if table.summed
        else Summed(table.file, places[:-1])
    )
    traced = replace(Traced.start(summaries), summed=summed, chosen=table.chosen)
    for name, column in summaries.columns.items():
        names = [name] if name in by else read.get(name, ())
        keys = table.sources([*names, *(() if name in by else by)], with_keys=True)
        # Two summaries of one column, such as its mean and its maximum, are not made from each other.
        sources = table.sources(names) | (set() if name in by else {f"summary {name}"})
        traced = traced.with_given(name, column, sources, keys, table.history(name) if name in names else ())
    return traced


def joined(
    table: Traced, other: Traced, names: Mapping[str, str], matches: Array, by: Collection[str]
) -> Traced:
    """Return `table` with the columns `names` of `other`, each under its new name.

    `matches` places each row's match in `other`, and just past its end for none.
    """

    keys, brought = table.sources(by, with_keys=True), _brought_back(table, other, matches)
    taken = {*table.columns, *(each.name for each in table.origins.values())}
    numbers: dict[int, int] = {}
    for name, new_name in names.items():
        line = ancestry(other.origins, [other.current[name]]) if name in other.current else []
        own = brought & (other.sources([name], with_keys=True) | other.chosen - table.chosen)
        if len(line) < 2 or name != new_name or not taken.isdisjoint(other.origins[at].name for at in line):
            table = table.with_given(
                new_name, _padded(other[name], matches), {new_name, *own}, keys, other.history(name)
            )
            continue
        # What `mutate` made in the other table can be made again from that table's columns.
        fresh = [at for at in line if at not in numbers]
        numbers |= {at: len(table.origins) + place for place, at in enumerate(fresh)}
        origins = {
            numbers[at]: replace(
                each,
                inputs={leaf: numbers[number] for leaf, number in each.inputs.items()},
                sources=tuple(sorted({each.name, *own})),
                keys=tuple(sorted(keys)),
                call=len(table.origins),
            )
            for at, each in other.origins.items()
            if at in fresh
        }
        table = replace(
            table,
            columns=table.columns | {name: _padded(other[name], matches)},
            origins=table.origins | origins,
            current=table.current | {name: numbers[other.current[name]]},
            given=table.given
            | {numbers[at]: _padded(other.given[at], matches) for at in fresh if at in other.given},
        )
    return table


def stacked(tables: Sequence[Traced]) -> Traced:
    """Return the tables' rows as one table. What the same `mutate` made in each can still be made again."""
    first, whole = tables[0], Traced.start(Table.concat([Table(table.columns) for table in tables]))

    def steps(table: Traced) -> object:
        return table.current, [(each.name, each.history, each.inputs) for each in table.origins.values()]

    if all(steps(table) == steps(first) and not table.seen for table in tables):
        given = {at: Column.concat([table.given[at] for table in tables]) for at in first.given}
        file = Table({name: whole[name] for name in whole.columns if name not in first.current})
        return replace(whole, file=file, origins=first.origins, current=first.current, given=given)
    for name in dict.fromkeys(name for table in tables for name in table.current):
        having = [table for table in tables if name in table]
        sources, keys = (
            set().union(*(each.sources([name], flag) for each in having)) for flag in (False, True)
        )
        history = min((table.history(name) for table in having), key=len)
        whole = whole.with_given(name, whole[name], sources, keys, history)
    return whole


def _padded(column: Column, rows: Array) -> Column:
    """Return the column at `rows`, where the row just past its end is missing."""
    return Column.concat([column, replace(column, values=np.array([np.nan]))]).take(rows)


def _brought_back(table: Traced, other: Traced, matches: Array) -> set[str]:
    """Return the columns of the file whose values a join could bring back to the rows that they came from.

    A value from another file or from other rows, such as last year's mean, brings nothing back.
    """
    file = other.summed.file if other.summed else other.file
    if len(file) != len(table.file):
        return set()
    own = other.summed.places[table.row_numbers] if other.summed else table.row_numbers
    if not (own == np.append(other.row_numbers, -2)[matches]).any():
        return set()
    shared = (name for name in file.columns if name in table.file)
    return {
        name for name in shared if np.array_equal(file[name].values, table.file[name].values, equal_nan=True)
    }

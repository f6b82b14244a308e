"""These functions add the columns that the tables of reports have in common."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from slang.data.table import Column, Table, free_name


def keyed(keys: Mapping[str, str], table: Table) -> Table:
    """Put constant columns in front. A user's column of the same name is renamed, as in `model.1`."""
    columns = {name: Column.coded(np.zeros(len(table)), [value]) for name, value in keys.items()}
    for name, column in table.columns.items():
        columns[free_name(name, {*columns, *table.columns}) if name in keys else name] = column
    return Table(columns, table.name)


def with_identifier(table: Table, name: str, identifiers: Column) -> Table:
    """Put a column right after `row`."""
    columns = list(table.columns.items())
    columns.insert(list(table.columns).index("row") + 1, (free_name(name, table.columns), identifiers))
    return Table(dict(columns), table.name)

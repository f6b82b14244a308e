"""This module defines the column that is read only when something looks at it."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from slang.data.table import Array, Column, Table

_FIELDS = frozenset(field.name for field in dataclasses.fields(Column))


class Deferred(Column):
    """This column knows only its length. Asked for anything else, it is read and becomes a plain Column.

    Where a study can see it, it holds numbers, dates or logicals, and its name is not an identifier's.
    """

    def __init__(self, rows: int, load: Callable[[], Column]) -> None:
        vars(self)["waiting"] = rows, load

    def __getattribute__(self, name: str) -> Any:
        own = object.__getattribute__(self, "__dict__")
        if name in _FIELDS and (waiting := own.get("waiting")):
            loaded = waiting[1]()
            own.update({field: getattr(loaded, field) for field in _FIELDS})
            object.__setattr__(self, "__class__", Column)
            own.pop("waiting", None)
        return object.__getattribute__(self, name)

    def __len__(self) -> int:
        return int(vars(self)["waiting"][0])

    def take(self, rows: Array | slice) -> Column:
        count = (
            len(np.empty((len(self), 0))[rows])
            if isinstance(rows, slice) or rows.dtype == bool
            else len(rows)
        )
        return Deferred(count, lambda: Column.take(self, rows))


def widening(table: Table) -> Iterator[list[Column]]:
    """Yield the columns that have been read, and then all. Rows that differ in the first differ in all."""
    columns = list(table.columns.values())
    if 0 < len(read := [each for each in columns if not isinstance(each, Deferred)]) < len(columns):
        yield read
    yield columns


def load(table: Table) -> None:
    """Read the deferred columns now, so that an error in them comes now."""
    for column in table.columns.values():
        _ = column.values

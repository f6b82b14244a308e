"""These functions copy Python's tables and values into slang's, without putting them in a spec's text."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.data.table import Column, Table


def is_frame(value: object) -> bool:
    return not isinstance(value, type) and all(hasattr(type(value), each) for each in ("columns", "shape"))


def table_of(rows: Any, like: Table | None = None, also: str | None = None) -> Table:
    """Return a Table made from a data frame, a dict of columns or of one row, or a list of such rows.

    With `like`, only its columns and the one named `also` are looked at, and a pandas Series is one row.
    """
    import pyarrow as pa

    from slang.data.frames import from_frame

    if like is not None and hasattr(rows, "iloc") and not is_frame(rows):
        rows = rows.to_dict()
    if isinstance(rows, list) and rows and all(isinstance(row, Mapping) for row in rows):
        rows = {
            name: [row.get(name) for row in rows] for name in {name: None for row in rows for name in row}
        }
    if like is not None and like.columns and (is_frame(rows) or isinstance(rows, Mapping)):
        rows = _narrowed(rows, like, also)
    if isinstance(rows, Mapping):
        if tables := [str(name) for name, each in rows.items() if is_frame(each)]:
            raise SlangError(
                f"`{tables[0]}` is a table, where a column is wanted.", "Name tables in `values`."
            )
        columns = {name: each if _is_many(each) else [each] for name, each in rows.items()}
        try:
            rows = pa.table({str(name): pa.array(each, from_pandas=True) for name, each in columns.items()})
        except pa.ArrowException as error:
            raise SlangError(f"These rows do not make a table. {error}") from None
    return from_frame(rows, like)


def _narrowed(rows: Any, like: Table, also: str | None) -> Any:
    names = list(rows.column_names if hasattr(type(rows), "column_names") else getattr(rows, "columns", rows))
    # Where one is absent, the others help to guess which was meant.
    wanted = list(dict.fromkeys(name for name in names if name in like or name == also))
    if not set(wanted) >= set(like.columns) or len(wanted) == len(names):
        return rows
    if isinstance(rows, Mapping):
        return {name: rows[name] for name in wanted}
    return rows[wanted] if hasattr(rows, "iloc") else rows.select(wanted)


def value_of(name: str, value: Any) -> Table | Column:
    if isinstance(value, Table | Column):
        return value
    if is_frame(value):
        return table_of(value)
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value[()]
    if not isinstance(value, Mapping) and getattr(value, "ndim", 1) <= 1:
        cells = list(value) if _is_many(value) else [value]
        known = [cell for cell in cells if cell is not None]
        if len(kinds := set(map(_kind, known))) <= 1 and None not in kinds:
            return Column.of(cells)
        if hasattr(value, "dtype") or all(hasattr(cell, "isoformat") for cell in known):
            return table_of({name: value})[name]
    raise TypeError(
        f"`{name}` must be a table, a number, text, a logical value, a date or a sequence of one of these, "
        f"not this {type(value).__name__}."
    )


def _is_many(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _kind(cell: object) -> str | None:
    if isinstance(cell, bool | np.bool_):
        return "logical"
    return "number" if isinstance(cell, numbers.Real) else "text" if isinstance(cell, str) else None

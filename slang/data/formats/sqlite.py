"""This module reads SQLite files, in which any column may hold both numbers and text."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.data.cells import Cells, Raw, Reading
from slang.data.formats import Source
from slang.data.formats._database import (
    OPTIONS,
    asking,
    check_size,
    chosen_table,
    not_a_query,
    patiently,
    quoted,
    used_columns,
)
from slang.data.numbers import are_exact
from slang.data.table import Column

_CELLS_A_BATCH = 100_000
_TABLES = "SELECT name, sql FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
_PLAIN = re.compile(r"CREATE TABLE(?!.*WITHOUT\s+ROWID)", re.IGNORECASE | re.DOTALL)
# Full-text tables ask for the first of these themselves.
_PRAGMAS = ("data_version", "table_info", "table_list")


@Source(name="sqlite", suffixes=(".sqlite", ".sqlite3", ".db", ".db3"), options=OPTIONS)
def read(path: Path, reading: Reading) -> Iterator[Raw]:
    """Reads a table or a query's result from a SQLite file."""
    address = f"{path.absolute().as_uri()}?mode=ro"
    with (
        asking(reading, sqlite3.Error),
        closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as connection,
    ):
        # With nothing to attach, neither ATTACH nor VACUUM INTO can reach another file.
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        connection.execute("PRAGMA query_only = ON")
        # A change in a write-ahead log does not show in the file, so all columns are read at one time.
        if connection.execute("PRAGMA journal_mode").fetchone() == ("wal",):
            reading.uses = None
        connection.set_authorizer(_authorized)
        raw = patiently(lambda: _fetched(connection, reading), connection.interrupt, reading)
    yield raw


def _authorized(action: int, name: str | None, *_: Any) -> int:
    return (
        sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_PRAGMA and name not in _PRAGMAS else sqlite3.SQLITE_OK
    )


def _fetched(connection: sqlite3.Connection, reading: Reading) -> Raw:
    def result(query: str) -> Raw:
        return Raw(_columns(connection.execute(query, reading.params), reading))

    if reading.query is not None:
        return result(reading.query)
    tables = dict(connection.execute(_TABLES))
    table = chosen_table(tables, reading)
    # An index could give fewer columns in another order.
    if _PLAIN.match(tables[table]):
        return used_columns(result, f"{quoted(table)} NOT INDEXED", reading)
    return result(f"SELECT * FROM {quoted(table)}")


def _columns(cursor: sqlite3.Cursor, reading: Reading) -> dict[str, Cells | Column]:
    if not cursor.description:
        raise not_a_query()
    names = reading.column_names((each[0] for each in cursor.description), "the result")
    parts: list[list[Cells | Column]] = [[] for _ in names]
    done = 0
    while rows := cursor.fetchmany(1 + _CELLS_A_BATCH // len(names)):
        check_size(done := done + len(rows), len(names), reading)
        for name, part, cells in zip(names, parts, zip(*rows)):
            part.append(_batch(name, cells))
    return {name: _joined(part) for name, part in zip(names, parts)}


def _batch(name: str, cells: Sequence[Any]) -> Cells | Column:
    types = set(map(type, cells)) - {type(None)}
    if bytes in types:
        raise SlangError(f"Column `{name}` holds bytes, which cannot be read.", "Leave it out with `query`.")
    if str not in types:
        values = np.array(cells, float)
        # Whole numbers that are too long for a double are codes.
        if int not in types or are_exact(values):
            return Column(values)
    return _spelled(cells)


def _spelled(cells: Sequence[Any]) -> Cells:
    distinct = Cells.of(cells)
    return Cells([_text(cell) for cell in distinct.texts], distinct.codes)


def _text(cell: str | float | None) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0") if cell == cell else ""
    return "" if cell is None else str(cell)


def _joined(parts: Sequence[Cells | Column]) -> Cells | Column:
    if len(numbers := [part.values for part in parts if isinstance(part, Column)]) == len(parts):
        return Column(np.concatenate([np.empty(0), *numbers]))
    return Cells.concat([part if isinstance(part, Cells) else _spelled(part.tolist()) for part in parts])

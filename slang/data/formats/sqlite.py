"""This module reads SQLite files, in which any column may hold both numbers and text."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.data.cells import Cells, Raw, Reading
from slang.data.changes import Stamp
from slang.data.database import (
    CELLS_A_BATCH,
    OPTIONS,
    Database,
    asking,
    chosen_table,
    not_a_query,
    patiently,
    quoted,
)
from slang.data.formats import Source
from slang.data.numbers import are_exact
from slang.data.table import Column

_TABLES = "SELECT name, sql FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
_PLAIN = re.compile(r"CREATE TABLE(?!.*WITHOUT\s+ROWID)", re.IGNORECASE | re.DOTALL)
# Full-text tables ask for the first of these themselves.
_PRAGMAS = ("data_version", "table_info", "table_list")


@dataclass(frozen=True)
class _Fetched:
    """This is one batch of a result."""

    columns: dict[str, Cells | Column]
    shape: tuple[int, int]


class Sqlite(Database):
    """This is a table or a query's result in a SQLite file."""

    def __init__(self, path: Path, reading: Reading) -> None:
        super().__init__(reading)
        self.path, self.stamps = path, list[Stamp]()
        if reading.query is None:
            with self._connected() as connection:
                tables = dict(connection.execute(_TABLES))
                table = chosen_table(tables, reading)
                self.relation = f"{quoted(table)} AS result"
                if _PLAIN.match(tables[table]):
                    self.relation += " NOT INDEXED"  # An index could give fewer columns in another order.
                    columns = connection.execute(self.select()).description
                    self.types = {each[0]: "loose" for each in columns}

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        address = f"{self.path.absolute().as_uri()}?mode=ro"
        with (
            asking(self.reading.source, sqlite3.Error),
            closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as connection,
        ):
            # With nothing to attach, neither ATTACH nor VACUUM INTO can reach another file.
            connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
            connection.execute("PRAGMA query_only = ON")
            connection.set_authorizer(_authorized)
            yield connection

    def run(self, query: str, params: Mapping[str, Any], cells: int) -> Iterator[_Fetched]:
        def batches() -> Iterator[_Fetched]:
            cursor = connection.execute(query, params)
            for stamp in self.stamps:
                stamp.check(self.reading.source)
            if not cursor.description:
                raise not_a_query()
            names = self.reading.column_names((each[0] for each in cursor.description), "the result")
            size = 1 + min(cells, CELLS_A_BATCH) // len(names)  # Each cell is a Python object at first.
            while True:
                rows = cursor.fetchmany(size)
                columns = map(_batch, names, zip(*rows) if rows else [()] * len(names))
                yield _Fetched(dict(zip(names, columns)), (len(rows), len(names)))
                if len(rows) < size:
                    return

        with self._connected() as connection:
            yield from patiently(batches(), connection.interrupt, self.reading)

    def joined(self, batches: list[_Fetched]) -> Raw:
        return Raw({name: _joined([each.columns[name] for each in batches]) for name in batches[0].columns})

    def freeze(self) -> None:
        # A change may show only in the write-ahead log.
        self.stamps = [Stamp.of(self.path), Stamp.of(Path(f"{self.path}-wal"))]

    def spellings(self, name: str) -> str:
        return f"{self.cell(name)} COLLATE BINARY"

    def textual(self) -> list[str]:
        # Text sorts after all numbers. A whole number that is too long for a double is read as text.
        tests = (
            f"max(+{self.cell(name)} NOT BETWEEN -9e15 AND 9e15) AS {quoted(name)}" for name in self.types
        )
        found = self.result(f"SELECT {', '.join(tests)} FROM {self.relation}").columns
        return [name for name, each in found.items() if isinstance(each, Column) and each.values[0] == 1]


@Source(name="sqlite", suffixes=(".sqlite", ".sqlite3", ".db", ".db3"), options=OPTIONS, database=Sqlite)
def read(path: Path, reading: Reading) -> Iterator[Raw]:
    """Reads a table or a query's result from a SQLite file."""
    return Sqlite(path, reading).raws()


def _authorized(action: int, name: str | None, *_: Any) -> int:
    return (
        sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_PRAGMA and name not in _PRAGMAS else sqlite3.SQLITE_OK
    )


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

"""This module reads DuckDB files."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from slang.core.errors import require_extra
from slang.core.machine import memory_bytes
from slang.data.cells import Raw, Reading
from slang.data.changes import Stamp
from slang.data.database import (
    OPTIONS,
    Comparable,
    Database,
    arrow_batches,
    asking,
    chosen_table,
    not_a_query,
    patiently,
    quoted,
)
from slang.data.formats import Source

# A query sees this file alone: no other file, address, extension or Python variable.
_SETTINGS: dict[str, Any] = {
    "max_temp_directory_size": "0B",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "enable_external_access": False,
    # By default, a pass over a large table could fill most of the machine's memory with cached pages.
    "memory_limit": f"{min(memory_bytes() / 2, 2**40):.0f}B",
}
_TABLES = "SELECT table_schema, table_name, table_type FROM information_schema.tables"
_COMPARABLE: dict[str, Comparable] = {
    **dict.fromkeys(("tinyint", "smallint", "integer", "bigint"), "integer"),
    **dict.fromkeys(("float", "double"), "number"),
    **dict.fromkeys(("date", "timestamp", "timestamp with time zone"), "date"),
    "decimal": "number",
    "varchar": "text",
}


class DuckDb(Database):
    """This is a table or a query's result in a DuckDB file."""

    def __init__(self, path: Path, reading: Reading) -> None:
        require_extra("A DuckDB file", "databases", "duckdb")
        super().__init__(reading)
        self.path, self.stamps = path, list[Stamp]()
        if reading.query is None:
            with self._connected() as connection:
                tables = {
                    name if schema == "main" else f"{schema}.{name}": (quoted(schema, name), kind)
                    for schema, name, kind in connection.execute(_TABLES).fetchall()
                }
                table, kind = tables[chosen_table(tables, reading)]
                self.relation = f"{table} AS result"
                if kind == "BASE TABLE":
                    rows = connection.sql(self.select())
                    self.types = {
                        name: _COMPARABLE.get(own.id) for name, own in zip(rows.columns, rows.types)
                    }

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        import duckdb

        with (
            asking(self.reading.source, duckdb.Error),
            closing(duckdb.connect(self.path.absolute(), read_only=True, config=_SETTINGS)) as connection,
        ):
            for stamp in self.stamps:
                stamp.check(self.reading.source)
            # Otherwise the days and hours of instants would depend on the machine.
            connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            yield connection

    def run(self, query: str, params: Mapping[str, Any], cells: int) -> Iterator[Any]:
        import duckdb

        def batches() -> Iterator[Any]:
            if [each.type for each in connection.extract_statements(query)] != [duckdb.StatementType.SELECT]:
                raise not_a_query()
            rows = connection.sql(query, params=params or None)
            yield from arrow_batches(rows.to_arrow_reader(1 + cells // len(rows.columns)))

        with self._connected() as connection:
            yield from patiently(batches(), connection.interrupt, self.reading)

    def freeze(self) -> None:
        self.stamps = [Stamp.of(self.path), Stamp.of(Path(f"{self.path}.wal"))]


@Source(name="duckdb", suffixes=(".duckdb", ".ddb"), options=OPTIONS, database=DuckDb)
def read(path: Path, reading: Reading) -> Iterator[Raw]:
    """Reads a table or a query's result from a DuckDB file."""
    return DuckDb(path, reading).raws()

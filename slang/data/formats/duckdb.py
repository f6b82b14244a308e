"""This module reads DuckDB files."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from slang.core.errors import require_extra
from slang.data.cells import Raw, Reading
from slang.data.formats import Source
from slang.data.formats._database import (
    OPTIONS,
    asking,
    chosen_table,
    gathered,
    not_a_query,
    patiently,
    quoted,
    used_columns,
)

# A query sees this file alone: no other file, address, extension or Python variable.
_SETTINGS: dict[str, Any] = {
    "max_temp_directory_size": "0B",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "enable_external_access": False,
}
_TABLES = "SELECT table_schema, table_name, table_type FROM information_schema.tables"


@Source(name="duckdb", suffixes=(".duckdb", ".ddb"), options=OPTIONS)
def read(path: Path, reading: Reading) -> Iterator[Raw]:
    """Reads a table or a query's result from a DuckDB file."""
    require_extra("A DuckDB file", "databases", "duckdb")
    import duckdb

    with (
        asking(reading, duckdb.Error),
        closing(duckdb.connect(path.absolute(), read_only=True, config=_SETTINGS)) as connection,
    ):
        # Otherwise the days and hours of instants would depend on the machine.
        connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        statements = connection.extract_statements(reading.query or "")
        if reading.query is not None and [each.type for each in statements] != [duckdb.StatementType.SELECT]:
            raise not_a_query()
        raw = patiently(lambda: _fetched(connection, reading), connection.interrupt, reading)
    yield raw


def _fetched(connection: Any, reading: Reading) -> Raw:
    from slang.data.arrow import raw_columns

    def result(query: str) -> Raw:
        batches = connection.sql(query, params=reading.params or None).to_arrow_reader()
        return raw_columns(gathered(batches, reading), reading, verbatim=True)

    if reading.query is not None:
        return result(reading.query)
    tables = {
        name if schema == "main" else f"{schema}.{name}": (quoted(schema, name), kind)
        for schema, name, kind in connection.execute(_TABLES).fetchall()
    }
    table, kind = tables[chosen_table(tables, reading)]
    return used_columns(result, table, reading) if kind == "BASE TABLE" else result(f"SELECT * FROM {table}")

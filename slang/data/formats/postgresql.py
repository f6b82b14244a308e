"""This module reads from a PostgreSQL server, through ADBC's driver."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any
from urllib.parse import unquote

from slang.core.errors import SlangError, require_extra
from slang.core.passwords import passwords_in
from slang.data.cells import Cells, Raw, Reading
from slang.data.formats import Source
from slang.data.formats._database import OPTIONS, asking, chosen_table, gathered, patiently, quoted

_TABLES = """
    SELECT nspname::text, relname::text, pg_table_is_visible(c.oid)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'v', 'm', 'p', 'f') AND nspname NOT IN ('pg_catalog', 'information_schema')
"""
# The last would let a scan of a large table start in its middle, and so change the folds from run to run.
_SETTINGS = ("TRANSACTION READ ONLY", "max_parallel_workers_per_gather = 0", "synchronize_seqscans = off")
# How a column of each type is asked for. All other types come as text.
_CASTS = {
    **dict.fromkeys(("smallint", "integer", "bigint", "double precision", "boolean"), "{0}"),
    **dict.fromkeys(
        ("date", "timestamp without time zone", "timestamp with time zone"),
        "CASE WHEN isfinite({0}) THEN {0} END",
    ),
    "real": "{0}::text::float8",
    "numeric": "trim_scale(nullif({0}, 'NaN'))::text",
    "money": "{0}::numeric::float8",
    "interval": "extract(epoch FROM {0})::float8 / 86400",
}
# A `$name` counts only outside text, quoted names and comments.
_TOKENS = re.compile(
    r"""\b[eE]'(?:\\.|[^'\\])*'|'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|(\$\w*\$).*?\1|(?<!\w)\$(?P<name>\w+)""",
    re.DOTALL,
)
_CONNECT_SECONDS = 10


@Source(name="postgresql", schemes=("postgresql", "postgres"), options=OPTIONS)
def read(address: str, reading: Reading) -> Iterator[Raw]:
    """Reads a table or a query's result from PostgreSQL."""
    require_extra("PostgreSQL", "databases", "adbc_driver_postgresql")
    from adbc_driver_postgresql import dbapi

    secrets = passwords_in(address)
    if any(mark in secret for secret in secrets for mark in "@/"):
        # The driver would take a part of the password for the host, and look that up.
        hint = "Write `%40` for `@`, and `%2F` for `/`."
        raise SlangError("The address has an `@` or `/` in its password, or an `@` after it.", hint)
    if "connect_timeout=" not in address:
        address += f"{'&' if '?' in address.rpartition('@')[2] else '?'}connect_timeout={_CONNECT_SECONDS}"
    with (
        asking(reading, dbapi.Error, [*secrets, *map(unquote, secrets)]),
        closing(dbapi.connect(address)) as connection,
        closing(connection.cursor()) as cursor,
    ):
        for setting in _SETTINGS:
            cursor.execute(f"SET {setting}")
        raw = patiently(lambda: _fetched(cursor, reading), cursor.adbc_cancel, reading)
    yield raw


def _fetched(cursor: Any, reading: Reading) -> Raw:
    from slang.data.arrow import raw_columns

    query, values = _numbered(reading) if reading.query is not None else (_whole_table(cursor, reading), [])

    def result(text: str) -> Any:
        cursor.execute(text, values or None)
        return gathered(cursor.fetch_record_batch(), reading)

    # Within brackets only a query is valid, so COPY and the like are refused too.
    rows = f"({query}\n) AS result"
    given = result(f"SELECT * FROM {rows} LIMIT 0").column_names
    names, columns = reading.column_names(given, "the result"), list(map(quoted, given))
    asked = ", ".join(f"pg_typeof({column})::text" for column in columns)
    found = result(
        f"SELECT {asked} FROM (SELECT) AS one LEFT JOIN (SELECT * FROM {rows} LIMIT 0) AS no ON true"
    )
    types = [each[0].as_py() for each in found.columns]
    casts = ", ".join(_CASTS.get(kind, "{0}::text").format(each) for kind, each in zip(types, columns))
    raw = raw_columns(result(f"SELECT {casts} FROM {rows}").rename_columns(names), reading, verbatim=True)
    reading.decimal_seen, reading.typed_numbers = ".", True
    # Exact numbers come as text, since those that are too long for a double are codes.
    exact = {
        name: Cells(each.texts, each.codes)
        for kind, (name, each) in zip(types, raw.columns.items())
        if kind == "numeric" and isinstance(each, Cells)
    }
    return Raw({**raw.columns, **exact})


def _whole_table(cursor: Any, reading: Reading) -> str:
    cursor.execute(_TABLES)
    found = cursor.fetchall()
    tables = {name if seen else f"{schema}.{name}": quoted(schema, name) for schema, name, seen in found}
    in_full = {f"{schema}.{name}": quoted(schema, name) for schema, name, _ in found}
    return f"SELECT * FROM {in_full.get(reading.table or '') or tables[chosen_table(tables, reading)]}"


def _numbered(reading: Reading) -> tuple[str, list[Any]]:
    """Return the query with `$1`, `$2` and so on for its named parameters, and their values."""
    used: list[str] = []

    def number(token: re.Match[str]) -> str:
        if not (name := token["name"]):
            return token[0]
        if name not in reading.params:
            raise SlangError(f"The query has `${name}`, and `params` gives it no value.")
        used.append(name)
        return f"${len(used)}"

    query = _TOKENS.sub(number, (reading.query or "").rstrip("; \n"))
    return query, [reading.params[name] for name in used]

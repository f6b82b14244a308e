"""This module reads from a PostgreSQL server, through ADBC's driver."""

from __future__ import annotations

import re
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import date, datetime
from typing import Any
from urllib.parse import unquote

from slang.core.errors import SlangError, require_extra
from slang.core.passwords import passwords_in
from slang.data.cells import Cells, Raw, Reading
from slang.data.database import (
    CELLS_A_BATCH,
    OPTIONS,
    Comparable,
    Database,
    arrow_batches,
    asking,
    chosen_table,
    patiently,
    quoted,
)
from slang.data.formats import Source

_TABLES = """
    SELECT nspname::text, relname::text, pg_table_is_visible(c.oid), relkind IN ('r', 'm', 'p')
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'v', 'm', 'p', 'f') AND nspname NOT IN ('pg_catalog', 'information_schema')
"""
# The last would let a scan of a large table start in its middle, and so change the folds from run to run.
_SETTINGS = (
    "TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
    "max_parallel_workers_per_gather = 0",
    "synchronize_seqscans = off",
)
# A stored table keeps its order under any filter. An index still serves, by a bitmap of the rows.
_IN_ORDER = ("enable_indexscan = off", "enable_indexonlyscan = off")
_COMPARABLE: dict[str, Comparable] = {
    **dict.fromkeys(("smallint", "integer", "bigint"), "integer"),
    **dict.fromkeys(("real", "double precision", "numeric"), "number"),
    **dict.fromkeys(("date", "timestamp without time zone", "timestamp with time zone"), "date"),
    **dict.fromkeys(("text", "character varying"), "text"),
}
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


class PostgreSql(Database):
    """This is a table or a query's result on a PostgreSQL server."""

    def __init__(self, address: str, reading: Reading) -> None:
        require_extra("PostgreSQL", "databases", "adbc_driver_postgresql")
        super().__init__(reading)
        if any(mark in secret for secret in passwords_in(address) for mark in "@/"):
            # The driver would take a part of the password for the host, and look that up.
            hint = "Write `%40` for `@`, and `%2F` for `/`."
            raise SlangError("The address has an `@` or `/` in its password, or an `@` after it.", hint)
        if "connect_timeout=" not in address:
            address += (
                f"{'&' if '?' in address.rpartition('@')[2] else '?'}connect_timeout={_CONNECT_SECONDS}"
            )
        self.address, self.settings = address, list(_SETTINGS)
        with _connected(address, self.settings, reading.source) as cursor:
            is_stored = reading.query is None and self._find_table(cursor)
            reading.params = reading.params | self._dates(cursor)
            self.kinds = self._kinds(cursor)
        if is_stored:
            self.types = {name: _COMPARABLE.get(kind) for name, kind in self.kinds.items()}
            self.settings += _IN_ORDER
        reading.decimal_seen, reading.typed_numbers = ".", True

    def _find_table(self, cursor: Any) -> bool:
        """Set the relation, and tell whether it is a stored table."""
        cursor.execute(_TABLES)
        found = cursor.fetchall()
        in_full = {f"{schema}.{name}": (quoted(schema, name), stored) for schema, name, _, stored in found}
        tables = {name if seen else f"{schema}.{name}": f"{schema}.{name}" for schema, name, seen, _ in found}
        asked = self.reading.table or ""
        table, is_stored = in_full.get(asked) or in_full[tables[chosen_table(tables, self.reading)]]
        self.relation = f"{table} AS result"
        return bool(is_stored)

    def _dates(self, cursor: Any) -> dict[str, date]:
        """Return the values that are text where the query wants a date, which the server would refuse."""
        import pyarrow as pa

        given = {}
        for name, value in self.reading.params.items():
            with suppress(ValueError, TypeError):
                given[name] = datetime.fromisoformat(value)
        if not given:
            return {}
        query, names = _numbered(f"SELECT FROM {self.relation}", self.reading.params)
        wanted = dict(zip(names, cursor.adbc_prepare(query).types))
        return {
            name: given[name].date() if pa.types.is_date(kind) else given[name]
            for name, kind in wanted.items()
            if name in given and (pa.types.is_date(kind) or pa.types.is_timestamp(kind))
        }

    def _kinds(self, cursor: Any) -> dict[str, str]:
        # Within brackets only a query is valid, so COPY and the like are refused too.
        no_rows, params = f"SELECT * FROM {self.relation} LIMIT 0", self.reading.params
        (empty,) = self._fetched(cursor, no_rows, params)
        names = self.reading.column_names(empty.column_names, "the result")
        asked = ", ".join(f"pg_typeof({quoted(name)})::text" for name in names)
        (found,) = self._fetched(
            cursor, f"SELECT {asked} FROM (SELECT) AS one LEFT JOIN ({no_rows}) AS no ON true", params
        )
        return {name: each[0].as_py() for name, each in zip(names, found.columns)}

    def _fetched(self, cursor: Any, query: str, params: Mapping[str, Any]) -> Iterator[Any]:
        def batches() -> Iterator[Any]:
            numbered, names = _numbered(query, params)
            cursor.execute(numbered, [params[name] for name in names] or None)
            yield from arrow_batches(cursor.fetch_record_batch())

        return patiently(batches(), cursor.adbc_cancel, self.reading)

    def run(self, query: str, params: Mapping[str, Any], cells: int) -> Iterator[Any]:
        with _connected(self.address, self.settings, self.reading.source) as cursor:
            if not params:
                cursor.adbc_statement.set_options(**{"adbc.postgresql.batch_size_hint_bytes": 8 * cells})
                yield from self._fetched(cursor, query, params)
                return
            # The driver would hold all rows of a query with bound values at once.
            cursor.adbc_statement.set_options(**{"adbc.postgresql.use_copy": "false"})
            cursor.execute("SET cursor_tuple_fraction = 1")
            list(self._fetched(cursor, f"DECLARE found NO SCROLL CURSOR FOR {query}", params))
            size = rows = 1 + min(cells, CELLS_A_BATCH) // len(self.kinds)
            while rows == size:
                rows = 0
                for batch in self._fetched(cursor, f"FETCH {size} FROM found", {}):
                    rows += len(batch)
                    yield batch

    def joined(self, batches: list[Any]) -> Raw:
        columns = super().joined(batches).columns
        # Exact numbers come as text, since those that are too long for a double are codes.
        exact = {
            name: Cells(each.texts, each.codes)
            for name, each in columns.items()
            if self.kinds.get(name) == "numeric" and isinstance(each, Cells)
        }
        return Raw({**columns, **exact})

    def freeze(self) -> None:
        # This connection locks no table. It only keeps the snapshot alive for as long as this object.
        weakref.finalize(self, (held := ExitStack()).close)
        cursor = held.enter_context(_connected(self.address, self.settings, self.reading.source))
        cursor.execute("SELECT pg_export_snapshot()")
        self.settings.insert(1, f"TRANSACTION SNAPSHOT '{cursor.fetchall()[0][0]}'")

    def cell(self, name: str) -> str:
        return _CASTS.get(self.kinds[name], "{0}::text").format(super().cell(name))

    def select(self, names: Iterable[str] | None = None) -> str:
        return super().select(self.kinds if names is None else names)


@Source(name="postgresql", schemes=("postgresql", "postgres"), options=OPTIONS, database=PostgreSql)
def read(address: str, reading: Reading) -> Iterator[Raw]:
    """Reads a table or a query's result from PostgreSQL."""
    return PostgreSql(address, reading).raws()


@contextmanager
def _connected(address: str, settings: Iterable[str], shown: str) -> Iterator[Any]:
    from adbc_driver_postgresql import dbapi

    secrets = passwords_in(address)
    with (
        asking(shown, dbapi.Error, [*secrets, *map(unquote, secrets)]),
        closing(dbapi.connect(address)) as connection,
        closing(connection.cursor()) as cursor,
    ):
        for setting in settings:
            cursor.execute(f"SET {setting}")
        yield cursor


def _numbered(query: str, params: Mapping[str, Any]) -> tuple[str, list[str]]:
    """Return the query with `$1`, `$2` and so on for its named parameters, and their names."""
    used: list[str] = []

    def number(token: re.Match[str]) -> str:
        if not (name := token["name"]):
            return token[0]
        if name not in params:
            raise SlangError(f"The query has `${name}`, and `params` gives it no value.")
        used.append(name)
        return f"${len(used)}"

    return _TOKENS.sub(number, query), used

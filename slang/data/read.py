"""These functions read a table from a file, a set of files, or an address that a source knows."""

from __future__ import annotations

import functools
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from slang.core.errors import SlangError, counted, listing, suggest
from slang.core.notes import collecting
from slang.data.cells import Raw, Reading
from slang.data.changes import SourceChanged, Stamp
from slang.data.fileset import FileSet, Location, Part
from slang.data.formats import Source, source_of
from slang.data.frames import raw_of
from slang.data.large.source import Spread
from slang.data.large.table import Large
from slang.data.stacking import Piece, stacked
from slang.data.table import Table
from slang.data.types import TYPES, typed
from slang.data.unused import LARGE_BYTES

# These fields of a reading are set by the run, and not by the spec.
_HOST_OPTIONS = ("check_time", "uses")


def read_table(path: Location, *, like: Table | None = None, **options: Any) -> Table:
    """Return a table, given the options of `read`. Columns that `like` has get the kinds they have there."""
    reading = _reading(path, like, options)
    tables: list[Table] = []
    if reading.uses:
        _allow_deferring(path, reading, options, tables)
    tables += _tables(path, reading)
    if len(tables) != 1:
        raise SlangError(f"The source of {reading.source} gave {len(tables)} tables, and must give one.")
    return tables[0]


def read_large(path: Location, spread: Spread = map, **options: Any) -> Large | None:
    """Return Parquet files or a database's table as a table that is read in batches, if it is large."""
    source = _source(path)
    if source.name == "parquet" and not isinstance(path, str):
        from slang.data.large.parquet import large_parquet

        parts = path.parts if isinstance(path, FileSet) else (Part(path.name, path),)
        with _explained(reading := _reading(path, None, options)):
            return large_parquet(parts, reading, spread)
    if source.database and not isinstance(path, FileSet) and options.get("query") is None:
        from slang.data.large.database import large_table

        return large_table(source.database(path, _reading(path, None, options)))
    return None


def is_database(path: Location) -> bool:
    return bool(_source(path).database)


def shown_name(path: Location) -> str:
    """Return a source's name for a message. An address may hold a password, before its host or after it."""
    name = re.sub(r"(?<=//)(.*\?.*@.*|.*@)|\?.*", "", path) if isinstance(path, str) else path.name
    return f"`{name}`"


def _source(path: Location) -> Source:
    return source_of(path.parts[0].path if isinstance(path, FileSet) else path)


def read_batches(path: Location, like: Table, rows: int = 100_000, **options: Any) -> Iterator[Table]:
    """Yield the file in tables of at most `rows` rows. Text columns that `like` lacks stay text."""
    reading = _reading(path, like, options)
    reading.batch = rows
    for table in _tables(path, reading):
        for start in range(0, max(len(table), 1), rows):
            yield table.take(slice(start, start + rows))


def _allow_deferring(path: Location, reading: Reading, options: dict[str, Any], first: list[Table]) -> None:
    """Let the source put off columns, if it is worth it. `first` will hold the table that it then gives."""
    files = [part.path for part in path.parts] if isinstance(path, FileSet) else [path]
    is_asked = is_database(path) and not isinstance(path, FileSet)
    stamps = [Stamp.of(each) for each in files if isinstance(each, Path) and not is_asked]
    if reading.like or not (is_asked or sum(each.state[0] for each in stamps if each.state) >= LARGE_BYTES):
        reading.uses = None

    @functools.cache
    def whole() -> Table:
        again = _reading(path, None, options | {"uses": None})
        with collecting():
            (table,) = _tables(path, again)
        for stamp in stamps:
            stamp.check(reading.source)
        # If the columns in hand are the same again, the two readings make one table, whatever else changed.
        if is_asked and not all(
            name in table and (name in reading.unread or each.tolist() == table[name].tolist())
            for name, each in first[0].columns.items()
        ):
            hint = "Name the columns that the spec needs with `select`, or give the query an `ORDER BY`."
            raise SourceChanged(f"{reading.source} gave other rows when it was asked for more columns.", hint)
        told = reading.inferred
        news = {
            what: [each for each in names if each not in told.get(what, ())]
            for what, names in again.inferred.items()
        }
        again.inferred = {what: dict.fromkeys(names) for what, names in news.items() if names}
        again.tell()
        return table

    reading.whole = whole


def _tables(path: Location, reading: Reading) -> Iterator[Table]:
    if not isinstance(path, FileSet):
        yield from (typed(raw, reading) for raw in _raws(path, reading))
    elif reading.batch:
        yield from (typed(piece.with_keys().raw, piece.reading) for piece in _pieces(path, reading))
    else:
        pieces = list(_pieces(path, reading))
        if {piece.reading.decimal_seen for piece in pieces} == {",", None}:
            # A large file that does not show its decimal mark has been read with points.
            pieces = list(_pieces(path, replace(reading, decimal_seen=",")))
        yield stacked(pieces, reading.source)
    reading.tell()


def _pieces(files: FileSet, reading: Reading) -> Iterator[Piece]:
    # Spark writes a file of no bytes for a part that has no rows.
    with _explained(reading):
        parts = [part for part in files.parts if part.path.stat().st_size]
    if 0 < len(parts) < len(files.parts):
        reading.infer(f"{counted(len(files.parts) - len(parts), 'empty file')} left out")
    for part in parts or files.parts:
        own = replace(reading, source=f"`{part.name}`")
        yield from (Piece(part, raw, own) for raw in _raws(part.path, own))


def _raws(path: Path | str, reading: Reading) -> Iterator[Raw]:
    with _explained(reading):
        if isinstance(path, Path) and not path.stat().st_size:
            raise SlangError(f"{reading.source} is empty.", "A table needs a header or a row of values.")
        for raw in source_of(path).run(path, reading):
            yield raw if isinstance(raw, Raw) else raw_of(raw, reading)


def _reading(path: Location, like: Table | None, options: dict[str, Any]) -> Reading:
    given = {name: value for name, value in options.items() if value is not None}
    shown = shown_name(path)
    allowed = (*_source(path).options, "types")
    if idle := [name for name in given if name not in (*allowed, *_HOST_OPTIONS)]:
        raise SlangError(f"`{idle[0]}` does not apply to {shown}.", f"It takes {listing(allowed, 9)}.")
    if "sep" in given:
        given["sep"] = given["sep"] or " "
        if len(given["sep"].encode()) != 1 or given["sep"] in '"\r\n\0':
            raise SlangError("`sep` must be one plain character.", 'Use "\\t" for tabs and " " for spaces.')
    for kind in given.get("types", {}).values():
        if kind not in TYPES:
            raise SlangError(f"There is no column type `{kind}`.", suggest(str(kind), TYPES))
    given["types"] = {name: TYPES[kind] for name, kind in given.get("types", {}).items()}
    return Reading(shown, like={} if like is None else like.columns, has_own_na="na" in given, **given)


@contextmanager
def _explained(reading: Reading) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        message = f"{reading.source} is not {getattr(error, 'encoding', reading.encoding)} text throughout."
        raise SlangError(message, "Give its `encoding`, or save it as UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        cause = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise SlangError(f"Cannot read {reading.source}: {cause[:1].lower()}{cause[1:]}.") from None

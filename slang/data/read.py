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

from slang.core.errors import RunAborted, SlangError, counted, listing, suggest
from slang.core.notes import collecting
from slang.data.cells import Raw, Reading
from slang.data.fileset import FileSet, Location, Part
from slang.data.formats import source_of
from slang.data.frames import raw_of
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
    if reading.uses:
        _allow_deferring(path, reading, options)
    tables = list(_tables(path, reading))
    if len(tables) != 1:
        raise SlangError(f"The source of {reading.source} gave {len(tables)} tables, and must give one.")
    return tables[0]


def read_large(path: Location, **options: Any) -> Large | None:
    """Return Parquet files as a table that is read in batches, or None if they are small or no Parquet."""
    if isinstance(path, str):
        return None
    parts = path.parts if isinstance(path, FileSet) else (Part(path.name, path),)
    if source_of(parts[0].path).name != "parquet":
        return None
    from slang.data.large.parquet import large_parquet

    with _explained(reading := _reading(path, None, options)):
        return large_parquet(parts, reading)


def read_batches(path: Location, like: Table, rows: int = 100_000, **options: Any) -> Iterator[Table]:
    """Yield the file in tables of at most `rows` rows. Text columns that `like` lacks stay text."""
    reading = _reading(path, like, options)
    reading.batch = rows
    for table in _tables(path, reading):
        for start in range(0, max(len(table), 1), rows):
            yield table.take(slice(start, start + rows))


def _allow_deferring(path: Location, reading: Reading, options: dict[str, Any]) -> None:
    """Let the source put off columns, if it is large files that can be read again when those are needed."""
    files = [part.path for part in path.parts] if isinstance(path, FileSet) else [path]
    paths = [each for each in files if isinstance(each, Path) and each.is_file()]

    def stamps() -> list[tuple[int, int]]:
        with _explained(reading):
            return [(each.stat().st_size, each.stat().st_mtime_ns) for each in paths]

    before = stamps()
    if reading.like or sum(size for size, _ in before) < LARGE_BYTES:
        reading.uses = None

    @functools.cache
    def whole() -> Table:
        again = _reading(path, None, options | {"uses": None})
        with collecting():
            (table,) = _tables(path, again)
        if stamps() != before:
            raise RunAborted(f"{reading.source} changed while the spec was running.", "Run it again.")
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
        yield stacked(list(_pieces(path, reading)), reading.source)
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
    # An address may hold a password, before its host or in its query.
    shown = re.sub(r"(?<=//)(.*\?.*@.*|.*@)|\?.*", "", path) if isinstance(path, str) else path.name
    allowed = (*source_of(path.parts[0].path if isinstance(path, FileSet) else path).options, "types")
    if idle := [name for name in given if name not in (*allowed, *_HOST_OPTIONS)]:
        raise SlangError(f"`{idle[0]}` does not apply to `{shown}`.", f"It takes {listing(allowed, 9)}.")
    if "sep" in given:
        given["sep"] = given["sep"] or " "
        if len(given["sep"].encode()) != 1 or given["sep"] in '"\r\n\0':
            raise SlangError("`sep` must be one plain character.", 'Use "\\t" for tabs and " " for spaces.')
    for kind in given.get("types", {}).values():
        if kind not in TYPES:
            raise SlangError(f"There is no column type `{kind}`.", suggest(str(kind), TYPES))
    given["types"] = {name: TYPES[kind] for name, kind in given.get("types", {}).items()}
    return Reading(f"`{shown}`", like={} if like is None else like.columns, **given)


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

"""These functions read a table from a file, or from an address that a source knows."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from slang.core.errors import SlangError, listing, suggest
from slang.data.cells import Raw, Reading
from slang.data.formats import source_of
from slang.data.frames import raw_of
from slang.data.table import Table
from slang.data.types import TYPES, typed


def read_table(path: Path | str, *, like: Table | None = None, **options: Any) -> Table:
    """Return a table, given the options of `read`. Columns that `like` has get the kinds they have there."""
    reading = _reading(path, like, options)
    tables = list(_tables(path, reading))
    if len(tables) != 1:
        raise SlangError(f"The source of {reading.source} gave {len(tables)} tables, and must give one.")
    return tables[0]


def read_batches(path: Path, like: Table, rows: int = 100_000, **options: Any) -> Iterator[Table]:
    """Yield the file in tables of at most `rows` rows. Text columns that `like` lacks stay text."""
    reading = _reading(path, like, options)
    reading.batch = rows
    for table in _tables(path, reading):
        for start in range(0, max(len(table), 1), rows):
            yield table.take(slice(start, start + rows))


def _tables(path: Path | str, reading: Reading) -> Iterator[Table]:
    with _explained(reading):
        if isinstance(path, Path) and not path.stat().st_size:
            raise SlangError(f"{reading.source} is empty.", "A table needs a header or a row of values.")
        for raw in source_of(path).run(path, reading):
            yield typed(raw if isinstance(raw, Raw) else raw_of(raw, reading), reading)
    reading.tell()


def _reading(path: Path | str, like: Table | None, options: dict[str, Any]) -> Reading:
    given = {name: value for name, value in options.items() if value is not None}
    # An address may hold a password, before its host or in its query.
    shown = path.name if isinstance(path, Path) else re.sub(r"(?<=//).*@|\?.*", "", path)
    allowed = (*source_of(path).options, "types")
    if idle := [name for name in given if name not in allowed]:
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

"""This module reads large Parquet files in batches whose columns have the types of the whole."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from slang.core.errors import SlangError
from slang.data.cells import Cells, Raw, Reading
from slang.data.fileset import Part
from slang.data.formats.parquet import opened, raws
from slang.data.large import memory
from slang.data.large.table import Large
from slang.data.stacking import Piece, stacked
from slang.data.table import Column, Table
from slang.data.types import typed

FIRST_ROWS = 100
# Text with more spellings than this, such as an identifier, has levels of its own in each batch.
MOST_LEVELS = 100_000


def large_parquet(parts: Sequence[Part], reading: Reading) -> Large | None:
    """Return the files as a large table, or None if they are small enough to be read whole."""
    rows, names = {}, set()
    for part in (part for part in parts if part.path.stat().st_size):
        with opened(part.path, replace(reading, source=f"`{part.name}`")) as file:
            rows[part] = file.metadata.num_rows
            names |= {*file.schema_arrow.names, *part.keys}
    if not memory.is_large(sum(rows.values()), len(names)):
        return None
    source = ParquetBatches([part for part in rows if rows[part]], sum(rows.values()), reading)
    return Large(source, source.first)


class ParquetBatches:
    """These are the batches of some Parquet files. A first pass over their text settles types and levels."""

    def __init__(self, parts: Sequence[Part], rows: int, reading: Reading) -> None:
        self.stamps = {part: _stamp(part.path) for part in parts}
        self.rows, self.reading = rows, reading
        self._seen: defaultdict[str, set[object]] = defaultdict(set)
        self.types = stacked([self._survey(part) for part in parts], reading.source)
        self._unsettled = {name for name, seen in self._seen.items() if len(seen) > MOST_LEVELS}
        self._seen.clear()
        reading.tell()
        self.first = next(self._tables(parts[0], self.types.columns, FIRST_ROWS))

    def batches(self, names: Collection[str]) -> Iterator[Table]:
        for part in self.stamps:
            yield from self._tables(part, names, max(memory.CELLS_A_BATCH // max(len(names), 4), 1))

    def _raws(self, part: Part, names: Collection[str] | None, rows: int) -> Iterator[Raw]:
        if _stamp(part.path) != self.stamps[part]:
            raise SlangError(f"`{part.name}` has changed since it was opened.", "Read it again.")
        return raws(part.path, replace(self.reading, source=f"`{part.name}`", batch=rows), names)

    def _survey(self, part: Part) -> Piece:
        """Return a file's first value of each column, and the levels that earlier files did not have."""
        first = next(self._raws(part, None, FIRST_ROWS)).columns
        found = {name: [_at(each, np.zeros(1, np.intp))] for name, each in first.items()}
        open_ended = {
            name
            for name, each in first.items()
            if isinstance(each, Cells) or each.kind == "factor" or self.reading.types.get(name) == "factor"
        }
        # An identifier shows itself in a short first round, and is not read to its end.
        for most in (2 * MOST_LEVELS, np.inf):
            names, done = [name for name in open_ended if len(self._seen[name]) <= MOST_LEVELS], 0
            for raw in self._raws(part, names, 2 * MOST_LEVELS) if names else ():
                for name, each in raw.columns.items():
                    if len(self._seen[name]) <= MOST_LEVELS and (new := self._new(name, each)):
                        found[name].append(new)
                if (done := done + len(raw.columns[names[0]])) >= most:
                    break
            else:
                break
        columns = {name: _concat(parts) for name, parts in found.items()}
        size = max(map(len, columns.values()))
        even = {name: _at(each, np.arange(size) % len(each)) for name, each in columns.items()}
        return Piece(part, Raw(even, lambda _: "a row"), self.reading)

    def _new(self, name: str, given: Cells | Column) -> Cells | Column:
        """Return one row for each value that is new."""
        seen = self._seen[name]
        if isinstance(given, Cells):
            texts = (given.texts[code] for code in np.flatnonzero(np.bincount(given.codes)).tolist())
            seen.update(new := [text for text in texts if text not in seen])
            return Cells.of(new, given.verbatim)
        distinct = replace(given, values=np.unique(given.values))
        is_new = np.array([cell not in seen for cell in distinct.tolist()])
        seen.update(distinct.tolist())
        return distinct.take(is_new)

    def _tables(self, part: Part, names: Collection[str], rows: int) -> Iterator[Table]:
        for raw in self._raws(part, names, rows):
            self.reading.check_time()
            piece = Piece(part, raw, self.reading).with_keys()
            yield Table({name: self._column(name, piece) for name in names})

    def _column(self, name: str, piece: Piece) -> Column:
        like, given = self.types[name], piece.raw.columns.get(name)
        if given is None:
            return replace(like, values=np.full(len(piece), np.nan))
        is_text = isinstance(given, Cells) and given.verbatim and any(given.texts)
        if is_text and like.kind == "number" and name not in self.reading.types:
            message = f"`{name}` of `{piece.part.name}` has whole numbers that are too long to be exact."
            raise SlangError(message, f'Read it with `types=c({name}="factor")`.')
        types = {name: self.reading.types[name]} if name in self.reading.types else {}
        reading = Reading(self.reading.source, types=types, like={name: like})
        column = typed(Raw({name: given}, piece.place), reading)[name]
        if like.kind != "factor":
            return column
        if name in self._unsettled:
            return replace(column, declared=False)
        return replace(like, values=column.codes_in(like.levels))


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_size, path.stat().st_mtime_ns) if os.path.exists(path) else None


def _at(column: Cells | Column, rows: np.ndarray) -> Cells | Column:
    if isinstance(column, Column):
        return column.take(rows)
    return replace(column, codes=column.codes[rows])


def _concat(parts: list[Cells | Column]) -> Cells | Column:
    columns = [each for each in parts if isinstance(each, Column)]
    if len(columns) == len(parts):
        return Column.concat(columns)
    texts = [each if isinstance(each, Cells) else Cells.spelling(each) for each in parts]
    return replace(Cells.concat(texts), verbatim=True)

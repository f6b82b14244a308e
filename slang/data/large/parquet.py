"""This module reads large Parquet files in batches."""

from __future__ import annotations

import copy
import functools
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from slang.data.cells import Cells, Raw, Reading
from slang.data.changes import Stamp
from slang.data.fileset import Part
from slang.data.formats.parquet import opened, raws
from slang.data.large import memory, source
from slang.data.large.source import FIRST_ROWS, Batches, Spread, evened, open_ended
from slang.data.large.table import Large
from slang.data.stacking import Piece, stacked
from slang.data.table import Column


@dataclass(frozen=True)
class Stretch:
    """A stretch is some row groups of one file, which has `start` rows before them."""

    part: Part
    stamp: Stamp
    groups: list[int]
    start: int
    rows: int

    def raws(self, reading: Reading, names: Collection[str] | None, rows: int) -> Iterator[Raw]:
        self.stamp.check(shown := f"`{self.part.name}`")
        return raws(
            self.part.path, replace(reading, source=shown, batch=rows), names, self.groups, self.start
        )


def large_parquet(parts: Sequence[Part], reading: Reading, spread: Spread) -> Large | None:
    """Return the files as a large table, or None if they are small enough to be read whole."""
    stretches, names = [], set()
    for part in (part for part in parts if part.path.stat().st_size):
        stamp = Stamp.of(part.path)
        with opened(part.path, replace(reading, source=f"`{part.name}`")) as file:
            sizes = [file.metadata.row_group(at).num_rows for at in range(file.num_row_groups)]
            names |= {*file.schema_arrow.names, *part.keys}
        first, start, rows = 0, 0, 0
        for end, size in enumerate(sizes, 1):
            if (rows := rows + size) >= memory.CELLS_A_BATCH or (rows and end == len(sizes)):
                stretches.append(Stretch(part, stamp, list(range(first, end)), start, rows))
                first, start, rows = end, start + rows, 0
    if not memory.is_large(sum(each.rows for each in stretches), len(names)):
        return None
    return Large.of(ParquetBatches(stretches, reading, spread))


class ParquetBatches(Batches):
    """These are the batches of some Parquet files. A first pass over their text settles types and levels."""

    def __init__(self, stretches: Sequence[Stretch], reading: Reading, spread: Spread) -> None:
        self.stretches, self.reading, self.spread = stretches, reading, spread
        self.rows, spellings, pieces = sum(each.rows for each in stretches), _Spellings(), []
        # An identifier shows itself in the first stretch, and is not read in the others.
        for some in (stretches[:1], stretches[1:]):
            survey = functools.partial(_surveyed, reading, spellings.unsettled)
            for stretch, (first, distinct) in zip(some, spread(survey, some)):
                spellings.add(distinct, found := {name: [each] for name, each in first.items()})
                columns = {name: _concat(parts) for name, parts in found.items()}
                pieces.append(Piece(stretch.part, evened(columns), reading))
        self.types, self.unsettled = stacked(pieces, reading.source), spellings.unsettled
        self.settle_answers(spellings.seen)
        reading.tell()
        self.first = next(self.batches(self.types.columns, FIRST_ROWS))

    def raws(self, names: Collection[str], rows: int) -> Iterator[Raw]:
        for stretch in self.stretches:
            for raw in stretch.raws(self.reading, names, rows):
                piece = Piece(stretch.part, raw, self.reading).with_keys()
                yield Raw(piece.raw.columns, piece.place)

    def parts(self) -> Sequence[Batches]:
        parts = [copy.copy(self) for _ in self.stretches]
        for part, stretch in zip(parts, self.stretches):
            part.stretches, part.rows, part.spread = [stretch], stretch.rows, map
        return parts


def _surveyed(
    reading: Reading, unsettled: Collection[str], stretch: Stretch
) -> tuple[dict[str, Cells | Column], dict[str, Cells | Column]]:
    """Return the first value of each column, and the distinct values of those whose type that leaves open."""
    first = next(stretch.raws(reading, None, FIRST_ROWS))
    spellings, found = _Spellings(), defaultdict[str, list[Cells | Column]](list)
    # Once a column shows that it has too many values, the pass starts again without it.
    while names := set(open_ended(first, reading)).difference(unsettled, spellings.unsettled):
        for raw in stretch.raws(reading, names, 2 * source.MOST_LEVELS):
            reading.check_time()
            spellings.add(raw.columns, found)
            if names & spellings.unsettled:
                break
        else:
            break
    firsts = {name: each.take(slice(1)) for name, each in first.columns.items()}
    return firsts, {name: _concat(parts) for name, parts in found.items()}


class _Spellings:
    """This gathers the distinct values of some columns, until a column has too many."""

    def __init__(self) -> None:
        self.seen: defaultdict[str, set[object]] = defaultdict(set)

    @property
    def unsettled(self) -> set[str]:
        return {name for name, seen in self.seen.items() if len(seen) > source.MOST_LEVELS}

    def add(self, columns: Mapping[str, Cells | Column], found: Mapping[str, list[Cells | Column]]) -> None:
        """Append to each column's list in `found` a row for each value that is new."""
        for name, given in columns.items():
            if len(self.seen[name]) <= source.MOST_LEVELS and (new := _new(self.seen[name], given)):
                found[name].append(new)


def _new(seen: set[object], given: Cells | Column) -> Cells | Column:
    if isinstance(given, Cells):
        texts = (given.texts[code] for code in np.flatnonzero(np.bincount(given.codes)).tolist())
        seen.update(new := [text for text in texts if text not in seen])
        return Cells.of(new, given.verbatim)
    distinct = replace(given, values=np.unique(given.values))
    is_new = np.array([cell not in seen for cell in distinct.tolist()], bool)
    seen.update(distinct.tolist())
    return distinct.take(is_new)


def _concat(parts: list[Cells | Column]) -> Cells | Column:
    columns = [each for each in parts if isinstance(each, Column)]
    if len(columns) == len(parts):
        return Column.concat(columns)
    texts = [each if isinstance(each, Cells) else Cells.spelling(each) for each in parts]
    return replace(Cells.concat(texts), verbatim=True)

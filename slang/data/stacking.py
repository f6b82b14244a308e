"""This module stacks the files of a set and types their columns, as if they were one file."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from slang.core.errors import SlangError, listing
from slang.core.notes import note
from slang.data.cells import Cells, Raw, Reading
from slang.data.fileset import Part
from slang.data.numbers import is_number
from slang.data.table import Column, Table
from slang.data.types import typed
from slang.data.unused import deferred


@dataclass(frozen=True)
class Piece:
    """A piece is what was read from one file of a set, and how it was read."""

    part: Part
    raw: Raw
    reading: Reading

    def __len__(self) -> int:
        return next(map(len, self.raw.columns.values()), 0)

    def place(self, row: int) -> str:
        return f"{self.raw.place(row)} of `{self.part.name}`"

    def with_keys(self) -> Piece:
        """Return it with a column for each `key=value` folder, unless the file has that column."""
        keys = {name: value for name, value in self.part.keys.items() if name not in self.raw.columns}
        made = {name: Cells([value], np.zeros(len(self), np.int32)) for name, value in keys.items()}
        return replace(self, raw=Raw({**self.raw.columns, **made}, self.raw.place))


def stacked(pieces: Sequence[Piece], source: str) -> Table:
    """Return one table of all pieces. Columns are matched by name."""
    pieces = [piece for piece in pieces if len(piece)] or pieces[:1]
    _check_alike(pieces, source)
    marks = {piece.reading.decimal_seen for piece in pieces} - {None}
    seen = next(iter(marks)) if len(marks) == 1 else None
    reading = replace(pieces[0].reading, source=source, decimal_seen=seen)
    pieces = [piece.with_keys() for piece in pieces]
    names = dict.fromkeys(name for piece in pieces for name in piece.raw.columns)
    if partial := [name for name in names if any(name not in piece.raw.columns for piece in pieces)]:
        note(f"Some files of {source} lack these columns, which are missing there", partial)
    starts = list(itertools.accumulate(map(len, pieces), initial=0))

    def place(row: int) -> str:
        at = bisect.bisect_right(starts, row) - 1
        return pieces[at].place(row - starts[at])

    return typed(Raw({name: _column(name, pieces, source, len(marks) > 1) for name in names}, place), reading)


def _check_alike(pieces: Sequence[Piece], source: str) -> None:
    """Refuse a file that is plainly another table, such as a list of stores among their sales."""
    first = pieces[0].raw.columns.keys()
    for piece in pieces[1:]:
        own = piece.raw.columns.keys()
        if 2 * len(first & own) <= min(len(first), len(own)):
            said = [f"`{each.part.name}` has {listing(each.raw.columns, 4)}" for each in (pieces[0], piece)]
            hint = "Use a pattern that leaves one out, or read them apart and stack them with `bind_rows`."
            raise SlangError(f"The files of {source} have other columns: {', but '.join(said)}.", hint)


def _column(name: str, pieces: Sequence[Piece], source: str, marks_differ: bool) -> Cells | Column:
    """Return a column as text if every file has it so. Otherwise each file's own type must be the same."""
    if name in pieces[0].reading.unread:
        return deferred(name, sum(map(len, pieces)), pieces[0].reading)
    given = [piece.raw.columns.get(name, Cells([""], np.zeros(len(piece), np.int32))) for piece in pieces]
    texts = [each for each in given if isinstance(each, Cells)]
    if len(texts) == len(given) and not (marks_differ and _has_numbers(texts)):
        return replace(Cells.concat(texts), verbatim=any(each.verbatim for each in texts))
    columns = []
    for piece, each in zip(pieces, given):
        types = {name: piece.reading.types[name]} if name in piece.reading.types else {}
        reading = replace(piece.reading, source=source, types=types)
        columns.append(typed(Raw({name: each}, piece.place), reading)[name])
    kinds = {each.kind: piece.part.name for piece, each in zip(pieces, columns) if not each.missing.all()}
    if len(kinds) > 1:
        said = " and ".join(f"a {kind} in `{file}`" for kind, file in kinds.items())
        hint = f'Give it one type, as in `types=c({name}="factor")`.'
        raise SlangError(f"In {source}, `{name}` is {said}.", hint)
    return Column.concat(columns)


def _has_numbers(texts: Sequence[Cells]) -> bool:
    return any(is_number(text) for each in texts for text in each.texts[:20])

"""This module splits blocks of delimited lines into columns, with kernels on several threads."""

from __future__ import annotations

import csv
import itertools
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from slang.core.parallel import available_cores, checkpoint
from slang.data.cells import Cells
from slang.data.formats import kernels
from slang.data.formats.kernels import NUMBERS, TEXT
from slang.data.table import Array, Column

BLOCK_BYTES = 1 << 20
# Looking up the spellings takes one thread, which keeps up with about this many that split blocks.
_MOST_THREADS = 4
# Room for rows is guessed from the first ones, with this much to spare. What is never written costs nothing.
_SPARE = 1.25


@dataclass(frozen=True)
class Split:
    """This holds the columns of some lines, of which a skipped one is all missing.

    odd        for each column of numbers, the texts that are neither plain numbers nor blank, and so are NaN
    marked     the columns of numbers that have a decimal mark
    has_blank  whether any cell among numbers is blank
    empty      which rows are blank outside the columns of text
    """

    columns: list[Cells | Column]
    odd: dict[int, set[str]]
    marked: list[int]
    has_blank: bool
    empty: Array


class _GaveUp(Exception):
    """This exception says that there is a row which the kernels cannot read."""


def split(
    blocks: Iterable[bytes], size: int, roles: Array, sep: str, dec: str, quotes: bool = True
) -> Split | None:
    """Return the columns of about `size` bytes, or None if a row has another length or a stray quote.

    `quotes` says that double quotes mean what they do in CSV. Otherwise each is a stray one.
    """
    splitter = _Splitter(roles, sep, dec)
    try:
        rows = splitter.read(blocks, size, quotes)
    except _GaveUp:
        return None
    filled, spellings = splitter.columns, splitter.table.by_column()
    empty = filled.empty[rows]
    columns: list[Cells | Column] = [Column(np.broadcast_to(np.nan, len(empty)))] * len(roles)
    for at, (role, place) in enumerate(zip(roles.tolist(), filled.places.tolist())):
        if role == NUMBERS:
            columns[at] = Column(filled.numbers[place][rows])
        elif role == TEXT:
            columns[at] = Cells(spellings.pop(at, []), filled.codes[place][rows])
    odd = {at: set(map(str.strip, texts)) for at, texts in spellings.items()}
    return Split(columns, odd, np.flatnonzero(filled.has_mark).tolist(), bool(filled.has_blank[0]), empty)


class _Splitter:
    """This fills `columns` and the `table` of their spellings. Each block has a span of rows to itself."""

    def __init__(self, roles: Array, sep: str, dec: str) -> None:
        self.sep, self.dec, self.table = ord(sep), ord(dec), _SpellingTable(len(roles))
        counts = [np.cumsum(roles == role) for role in (NUMBERS, TEXT)]
        self.columns = kernels.Columns(
            roles,
            np.where(roles == NUMBERS, *counts) - 1,
            np.empty((counts[0][-1], 0)),
            np.empty((counts[1][-1], 0), np.int32),
            np.zeros(len(roles), bool),
            np.zeros(1, bool),
            np.empty(0, bool),
        )

    def read(self, blocks: Iterable[bytes], size: int, quotes: bool) -> Array | slice:
        """Fill the columns, and return which of their rows are in use."""
        threads, spans = min(available_cores(), _MOST_THREADS), []
        waiting: deque[Future[tuple[Array, kernels.Spelled, range]]] = deque()

        def finish(keep: int) -> None:
            while len(waiting) > keep:
                block, spelled, span = waiting.popleft().result()
                self.table.add(block, spelled, self.columns)
                spans.append(span)

        with ThreadPoolExecutor(threads) as pool:
            first, done = 0, 0
            for text in blocks:
                checkpoint()
                if b"\0" in text or (not quotes and b'"' in text):
                    raise _GaveUp
                block = np.frombuffer(text if text.endswith(b"\n") else text + b"\n", np.uint8)
                # Unlike a blank line, a row has a byte for each column.
                lines = min(
                    int(np.count_nonzero(block == ord("\n"))), len(block) // len(self.columns.roles) + 1
                )
                done += len(block)
                if first + lines > len(self.columns.empty):
                    finish(0)
                    growth = _SPARE * size / done if done < size else 2 if first else 1
                    self._make_room(first, int((first + lines) * growth))
                waiting.append(pool.submit(self._split, block, first, lines))
                first += lines
                finish(threads)
            finish(0)
        if all(one.stop == other.start for one, other in itertools.pairwise(spans)):
            return slice(spans[-1].stop if spans else 0)
        return np.concatenate([np.arange(each.start, each.stop) for each in spans])

    def _make_room(self, kept: int, rows: int) -> None:
        old = self.columns
        numbers, codes, empty = (
            _grown(each[..., :kept], rows) for each in (old.numbers, old.codes, old.empty)
        )
        self.columns = old._replace(numbers=numbers, codes=codes, empty=empty)

    def _split(self, block: Array, first: int, lines: int) -> tuple[Array, kernels.Spelled, range]:
        cells = min(lines * len(self.columns.roles), len(block))
        spelled = kernels.Spelled(np.empty((cells, 4), np.uint32), np.empty(cells, np.uint64))
        limit = csv.field_size_limit()
        rows, listed = kernels.split(block, self.sep, self.dec, limit, self.columns, first, spelled)
        if rows < 0:
            raise _GaveUp
        return block, spelled._replace(keys=spelled.keys[:listed]), range(first, first + rows)


class _SpellingTable:
    """This holds the distinct texts of each column, and grows as blocks are added."""

    def __init__(self, width: int) -> None:
        self.count, self.filled = 0, 0
        counts = np.zeros(width, np.int64)
        self.table = kernels.Spellings(
            *_empty_slots(16), np.empty(0, np.uint8), np.empty(8, np.int32), counts
        )

    def add(self, block: Array, spelled: kernels.Spelled, columns: kernels.Columns) -> None:
        if (letters := self.filled + len(block)) > len(self.table.letters):
            self.table = self.table._replace(letters=_grown(self.table.letters[: self.filled], 2 * letters))
        while True:
            table = self.table
            done, self.count, self.filled = kernels.look_up(
                block, spelled, columns, table, self.count, self.filled
            )
            if done == len(spelled.keys):
                return
            spelled = kernels.Spelled(spelled.places[done:], spelled.keys[done:])
            slots, starts = _empty_slots(4 * self.count)
            self.table = table._replace(
                slots=slots, starts=starts, owners=_grown(table.owners, 2 * self.count)
            )
            kernels.move_slots(table, self.table)

    def by_column(self) -> dict[int, list[str]]:
        joined = self.table.letters[: self.filled].tobytes().decode()
        texts = joined.split("\0")[:-1]
        if '"' in joined:
            texts = [text[1:].replace('""', '"') if text.startswith('"') else text for text in texts]
        if np.count_nonzero(self.table.counts) == 1:
            return {int(self.table.owners[0]): texts}
        order = np.argsort(self.table.owners[: self.count], kind="stable")
        in_order = map(texts.__getitem__, order.tolist())
        counts = enumerate(self.table.counts.tolist())
        return {at: list(itertools.islice(in_order, count)) for at, count in counts if count}


def _empty_slots(size: int) -> tuple[Array, Array]:
    return np.zeros((size, 2), np.uint64), np.empty(size, np.uint64)


def _grown(array: Array, size: int) -> Array:
    grown = np.empty((*array.shape[:-1], size), array.dtype)
    grown[..., : array.shape[-1]] = array
    return grown

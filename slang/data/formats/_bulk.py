"""This module reads a large delimited file with kernels. It gives what Python's reader would, or gives up.

Arrow's reader is slower here, because each number would have to be read again to see how it is spelt.
"""

from __future__ import annotations

import csv
import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from slang.core.errors import listing
from slang.core.parallel import available_cores, checkpoint
from slang.data import numbers
from slang.data.cells import Cells, Reading
from slang.data.formats import kernels
from slang.data.formats._layout import Batch, TableLayout
from slang.data.formats.kernels import NUMBERS, SKIPPED, TEXT
from slang.data.table import Array, Column
from slang.data.textfile import TextFile, line_count

_BLOCK_BYTES = 1 << 20
# Looking up the spellings takes one thread, which keeps up with about this many that split blocks.
_MOST_THREADS = 4


class _GaveUp(Exception):
    """This exception says that the file has a row which only Python's reader can read or explain."""


@dataclass(frozen=True)
class BulkReader:
    """This reads a file's rows. The columns in `numeric` come as numbers if all their cells are plain."""

    text: TextFile
    sep: str
    layout: TableLayout
    numeric: set[int]
    reading: Reading

    def batches(self) -> Iterator[Batch | None]:
        """Yield a batch for each block of lines, or None for one that cannot be read."""
        # Python's share of the work is for each column of a batch, so wide files take larger blocks.
        for block in self._blocks(_BLOCK_BYTES * min(2 + len(self.layout.names) // 64, 64)):
            yield self._batch([block].copy, self._most_rows(line_count(block), len(block)), set())

    def whole(self, skipped: set[int]) -> Batch | None:
        """Return all rows, or None if some cannot be read. A column in `skipped` is all missing."""
        # The text may take several times as many bytes in UTF-8.
        rows = self._most_rows(self.text.lines, 4 * self.text.size)
        return self._batch(lambda: self._blocks(_BLOCK_BYTES), rows, skipped)

    def _most_rows(self, lines: int, size: int) -> int:
        """Return how many rows may begin in `size` bytes. Unlike a blank line, each has a byte a column."""
        return min(lines, size // len(self.layout.names) + 1)

    def _blocks(self, size: int) -> Iterator[bytes]:
        """Yield blocks of lines. Each ends where its quotes pair up, as a cell may hold line feeds."""
        rest = b""
        for block in self.text.blocks(self.layout.above, size):
            block, rest = rest + block, b""
            if b'"' in block and block.count(b'"') % 2:
                cut = _last_even_line(block)
                block, rest = block[:cut], block[cut:]
            yield block
        if rest:
            yield rest

    @property
    def _dec(self) -> str:
        return self.reading.dec or self.reading.decimal_seen or "."

    def _batch(self, blocks: Callable[[], Iterable[bytes]], lines: int, skipped: set[int]) -> Batch | None:
        names, reading = self.layout.names, self.reading
        roles = np.full(len(names), TEXT, np.uint8)
        roles[list(self.numeric)], roles[list(skipped)] = NUMBERS, SKIPPED
        while True:
            columns = _empty_columns(roles, lines)
            try:
                rows, spellings = self._read(blocks(), columns)
            except _GaveUp:
                return None
            marks = {
                at: set(map(str.strip, spellings[at])) - set(filter(None, reading.na))
                for at in spellings
                if roles[at] == NUMBERS
            }
            marked = np.flatnonzero(columns.has_mark).tolist()
            # Such a column needs the spelling of all its cells. So does one with a blank of another kind.
            unplain = [at for at, found in marks.items() if not all(map(numbers.is_mark, found))]
            unplain += [at for at in marked if reading.trained_dec(names[at]) not in (None, self._dec)]
            if not unplain:
                break
            roles[unplain] = TEXT
        reading.decimals.update((names[at], self._dec) for at in marked)
        if marked and self._dec == "," and not reading.dec:
            reading.infer(numbers.DECIMAL_COMMAS)
        for at, found in sorted(marks.items()):
            if found:
                reading.infer(f"{listing(sorted(found))} as missing", names[at])
        values, codes, empty = columns.numbers, columns.codes, columns.empty[rows]
        missing = Column(np.broadcast_to(np.nan, len(empty)))
        made: list[Cells | Column] = [missing] * len(names)
        for at, (role, place) in enumerate(zip(roles.tolist(), columns.places.tolist())):
            if role == NUMBERS:
                made[at] = Column(values[place][rows])
            elif role == TEXT:
                made[at] = Cells(spellings.get(at, []), codes[place][rows])
        return made, empty

    def _read(
        self, blocks: Iterable[bytes], columns: kernels.Columns
    ) -> tuple[Array | slice, dict[int, list[str]]]:
        """Fill the columns. Return which of their rows are in use, and the spellings found in each column."""
        table, spans = _SpellingTable(columns), []
        threads = min(available_cores(), _MOST_THREADS)
        waiting: deque[Future[tuple[Array, kernels.Spelled, range]]] = deque()

        def finish(keep: int) -> None:
            while len(waiting) > keep:
                block, spelled, span = waiting.popleft().result()
                table.add(block, spelled)
                spans.append(span)

        with ThreadPoolExecutor(threads) as pool:
            first = 0
            for block in blocks:
                checkpoint()
                lines = self._most_rows(line_count(block), len(block))
                if first + lines > len(columns.empty) or b"\0" in block:
                    raise _GaveUp
                waiting.append(pool.submit(self._split, block, columns, first, lines))
                first += lines
                finish(threads)
            finish(0)
        if all(one.stop == other.start for one, other in itertools.pairwise(spans)):
            return slice(spans[-1].stop if spans else 0), table.by_column()
        return np.concatenate([np.arange(each.start, each.stop) for each in spans]), table.by_column()

    def _split(
        self, text: bytes, columns: kernels.Columns, first: int, lines: int
    ) -> tuple[Array, kernels.Spelled, range]:
        block = np.frombuffer(text, np.uint8)
        cells = min(lines * len(columns.roles), len(block))
        spelled = kernels.Spelled(np.empty((cells, 4), np.uint32), np.empty(cells, np.uint64))
        limit = csv.field_size_limit()
        rows, listed = kernels.split(block, ord(self.sep), ord(self._dec), limit, columns, first, spelled)
        if rows < 0:
            raise _GaveUp
        return block, spelled._replace(keys=spelled.keys[:listed]), range(first, first + rows)


def _last_even_line(block: bytes) -> int:
    """Return the last line end that follows an even number of quotes, or else the block's end."""
    letters = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero(letters == ord("\n"))
    even = ends[np.searchsorted(np.flatnonzero(letters == ord('"')), ends) % 2 == 0]
    return int(even[-1]) + 1 if len(even) else len(block)


def _empty_columns(roles: Array, lines: int) -> kernels.Columns:
    counts = [np.cumsum(roles == role) for role in (NUMBERS, TEXT)]
    places = np.where(roles == NUMBERS, *counts) - 1
    values, codes = np.empty((counts[0][-1], lines)), np.empty((counts[1][-1], lines), np.int32)
    return kernels.Columns(roles, places, values, codes, np.zeros(len(roles), bool), np.empty(lines, bool))


class _SpellingTable:
    """This holds the distinct texts of each column, and grows as blocks are added."""

    def __init__(self, columns: kernels.Columns) -> None:
        self.columns, self.count, self.filled = columns, 0, 0
        counts = np.zeros(len(columns.roles), np.int64)
        self.table = kernels.Spellings(
            *_empty_slots(16), np.empty(0, np.uint8), np.empty(8, np.int32), counts
        )

    def add(self, block: Array, spelled: kernels.Spelled) -> None:
        if (letters := self.filled + len(block)) > len(self.table.letters):
            self.table = self.table._replace(letters=_grown(self.table.letters[: self.filled], 2 * letters))
        while True:
            table = self.table
            done, self.count, self.filled = kernels.look_up(
                block, spelled, self.columns, table, self.count, self.filled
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
        order = np.argsort(self.table.owners[: self.count], kind="stable")
        in_order = map(texts.__getitem__, order.tolist())
        counts = enumerate(self.table.counts.tolist())
        return {at: list(itertools.islice(in_order, count)) for at, count in counts if count}


def _empty_slots(size: int) -> tuple[Array, Array]:
    return np.zeros((size, 2), np.uint64), np.empty(size, np.uint64)


def _grown(array: Array, size: int) -> Array:
    grown = np.empty(size, array.dtype)
    grown[: len(array)] = array
    return grown

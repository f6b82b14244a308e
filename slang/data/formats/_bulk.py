"""This module reads a large delimited file with kernels. It gives what Python's reader would, or gives up.

Arrow's reader is slower here, because each number would have to be read again to see how it is spelt.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from slang.core.errors import listing
from slang.data import numbers
from slang.data.cells import Reading
from slang.data.formats import _blocks
from slang.data.formats._layout import Batch, TableLayout
from slang.data.formats.kernels import NUMBERS, SKIPPED, TEXT
from slang.data.textfile import TextFile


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
        for block in self._blocks(_blocks.BLOCK_BYTES * min(2 + len(self.layout.names) // 64, 64)):
            yield self._batch([block].copy, len(block), set())

    def whole(self, skipped: set[int]) -> Batch | None:
        """Return all rows, or None if some cannot be read. A column in `skipped` is all missing."""
        return self._batch(lambda: self._blocks(_blocks.BLOCK_BYTES), self.text.size, skipped)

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

    def _batch(self, blocks: Callable[[], Iterable[bytes]], size: int, skipped: set[int]) -> Batch | None:
        names, reading = self.layout.names, self.reading
        dec = reading.dec or reading.decimal_seen or "."
        roles = np.full(len(names), TEXT, np.uint8)
        roles[list(self.numeric)], roles[list(skipped)] = NUMBERS, SKIPPED
        while True:
            if not (split := _blocks.split(blocks(), size, roles, self.sep, dec)):
                return None
            marks = {at: texts - set(filter(None, reading.na)) for at, texts in split.odd.items()}
            # Such a column needs the spelling of all its cells. So does one with a blank of another kind.
            unplain = [at for at, found in marks.items() if not all(map(numbers.is_mark, found))]
            unplain += [at for at in split.marked if reading.trained_dec(names[at]) not in (None, dec)]
            if not unplain:
                break
            roles[unplain] = TEXT
        reading.decimals.update((names[at], dec) for at in split.marked)
        if split.marked and dec == "," and not reading.dec:
            reading.infer(numbers.DECIMAL_COMMAS)
        for at, found in sorted(marks.items()):
            if found:
                reading.decimals[names[at]] = reading.trained_dec(names[at]) or dec
                reading.infer(f"{listing(sorted(found))} as missing", names[at])
        return split.columns, split.empty


def _last_even_line(block: bytes) -> int:
    """Return the last line end that follows an even number of quotes, or else the block's end."""
    letters = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero(letters == ord("\n"))
    even = ends[np.searchsorted(np.flatnonzero(letters == ord('"')), ends) % 2 == 0]
    return int(even[-1]) + 1 if len(even) else len(block)

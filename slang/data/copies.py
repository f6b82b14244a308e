"""Copies of whole rows, told from rows that merely happen to be equal."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np

from slang.core.parallel import parallel_map
from slang.data.deferred import widening
from slang.data.groups import row_hashes, sorted_unique
from slang.data.table import Array, Column, Table

# Fewer copies than this cannot move a score by more than its own noise.
FEWEST_SHARE, FEWEST_ROWS = 0.01, 3
# Related columns make rows coincide several times as often as an estimate of chance says.
TIMES_CHANCE = 10
# In a coarse column, such as a survey's answer, two rows agree at least this often.
COARSE = 0.1
# So few patterns of coarse answers are a table of counts, written out row by row.
FEW_PATTERNS = 50
_FIRST_COLUMNS = (2, 8)
_SLOTS, _SHORT = 2**20, 2**24


def copies_beyond_chance(table: Table) -> Array | None:
    """Return the first row that each row is a copy of, or None if chance explains the equal rows."""
    rows, columns = len(table), list(table.columns.values())
    # The first few columns clear most tables.
    choices = list(widening(table))
    for some in [*(choices[0][:count] for count in _FIRST_COLUMNS if count < len(choices[0])), *choices]:
        hashes = row_hashes(some, rows)
        # Half of each hash sorts twice as fast, and in a table this short seldom repeats by chance.
        ordered = np.sort(hashes.astype(np.uint32) if rows < _SHORT and some is not choices[-1] else hashes)
        if np.count_nonzero(ordered[1:] == ordered[:-1]) < max(FEWEST_SHARE * rows, FEWEST_ROWS):
            return None
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    sizes = np.diff(starts, append=rows)
    # Two rows agree in a column at least as often as if all its values were equally common.
    if _would_repeat(sizes, 1 / math.prod(map(float, parallel_map(_most_values, columns)))):
        return None
    firsts = np.minimum.reduceat(order := hashes.argsort(), starts)
    if _coincide([column.take(firsts) for column in columns], sizes):
        return None
    originals = np.empty(rows, np.intp)
    originals[order] = firsts.repeat(sizes)
    return originals


def _most_values(column: Column) -> int:
    return len(column.levels) + 1 if column.levels else len(sorted_unique(column.values))


def _would_repeat(sizes: Array, chance: float) -> bool:
    """Tell whether as many rows would repeat by accident, if any two are equal with this chance."""
    return bool(np.count_nonzero(sizes > 1) <= TIMES_CHANCE * math.comb(len(sizes), 2) * chance + 2)


def _coincide(columns: Sequence[Column], sizes: Array) -> bool:
    """Tell whether chance explains that these distinct rows occur `sizes` times.

    Where rows coincide, many others just fail to: they differ in one column, and the share that would have
    agreed there too is known. Copies have no such neighbours.
    """
    rows, repeated = len(sizes), sizes > 1
    own = [row_hashes([column], rows) * np.uint64(2 * at + 1) for at, column in enumerate(columns)]
    agree = np.array(
        parallel_map(lambda each: np.square(np.unique(each, return_counts=True)[1] / rows).sum(), own)
    )
    if (agree.min() >= COARSE and rows <= FEW_PATTERNS) or _would_repeat(sizes, agree.prod()):
        return True
    whole, near_pairs, has_neighbour = sum(own, np.zeros(rows, np.uint64)), 0.0, np.zeros(rows, bool)
    for hashes, chance in zip(own, agree):
        neighbours = _equals(whole - hashes)
        near_pairs += neighbours.sum() / 2
        has_neighbour |= (neighbours > 0) & (chance >= COARSE)
        from_neighbours = near_pairs / max(((1 - agree) / agree).sum(), 1)
        if repeated.sum() <= TIMES_CHANCE * from_neighbours + 2:
            return True
    # Chance also leaves many rows single, which copying a whole table does not.
    return bool(has_neighbour[repeated].mean() > 0.5 and repeated.mean() < 0.8)


def _equals(hashes: Array) -> Array:
    """Count for each row the other rows that have its hash."""
    _, sets, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
    return sizes[sets] - 1


def rows_also_in(rows: Table, other: Table) -> int:
    """Count the rows that are equal, in every column that both tables have, to a row of `other`."""
    names, other = [name for name in rows.columns if name in other], Table(other.columns)
    # A few columns of numbers usually leave few rows of `other` to compare in full, or none.
    numeric = (name for name in names if rows[name].kind == other[name].kind == "number")
    first = list(itertools.islice(numeric, max(_FIRST_COLUMNS)))
    kept, compared = np.arange(len(other)), other.select(first)
    for some in (first[:1], first) if first else ():
        is_held = np.zeros(_SLOTS, bool)
        is_held[_slots(rows.select(some))] = True
        found = np.flatnonzero(is_held.take(_slots(compared.select(some))))
        kept, compared = kept[found], compared.take(found)
    if not len(kept):
        return 0
    other = other.select(names).take(kept)
    hashes = row_hashes((Column.concat([rows[name], other[name]]) for name in names), len(rows) + len(other))
    own, others = sorted_unique(hashes[: len(rows)]), sorted_unique(hashes[len(rows) :])
    shared = np.isin(own, others, assume_unique=True)
    return int(shared[np.searchsorted(own, hashes[: len(rows)])].sum())


def _slots(table: Table) -> Array:
    return (row_hashes(table.columns.values(), len(table)) & np.uint64(_SLOTS - 1)).view(np.int64)

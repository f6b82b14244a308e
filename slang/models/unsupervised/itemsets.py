"""This module turns rows into sets of items, and finds the sets that many rows contain."""

from __future__ import annotations

import functools
import math
import operator
from collections import deque
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from slang.core.notes import note
from slang.core.parallel import checkpoint
from slang.data.table import Array
from slang.formula.frame import Frame

Itemset = tuple[int, ...]


def frequent_items(x: Frame, support: float) -> tuple[list[str], list[int]]:
    """Return the names of the items with enough support, and the rows of each as the bits of an integer."""
    names, bits = [], []
    for labels, codes in _coded(x):
        counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp), minlength=len(labels))
        for code in np.flatnonzero(counts >= fewest_rows(support, len(x))):
            if labels[code]:
                names.append(labels[code])
                bits.append(int.from_bytes(np.packbits(codes == code).tobytes(), "little"))
    return names, bits


def fewest_rows(support: float, rows: int) -> int:
    return max(1, math.ceil(support * rows - 1e-9))


def _coded(x: Frame) -> Iterator[tuple[list[str], Array]]:
    """Yield each variable's item names ("" for a value that is no item) and each row's position in them."""
    for variable, values in zip(x.variables, x.values.T):
        name, known = variable.name, values[~np.isnan(values)]
        if variable.levels == ("FALSE", "TRUE") or (not variable.levels and np.isin(known, (0, 1)).all()):
            yield ["", name], values
        elif variable.levels:
            yield [f"{name}={level}" for level in variable.levels], values
        else:
            labels, starts = _intervals(name, known)
            codes = np.searchsorted(starts, values, "right") - 1
            yield [f"{name}={label}" for label in labels], np.where(np.isnan(values), np.nan, codes)


def _intervals(name: str, known: Array) -> tuple[list[str], Array]:
    if len(distinct := np.unique(known)) <= 3:
        return [f"{value:.15g}" for value in distinct], distinct
    note("Numbers are cut into up to three intervals with about as many rows each", [name])
    breaks = np.unique(np.quantile(known, [0, 1 / 3, 2 / 3, 1]))
    if len(breaks) == 2:
        # One value fills most of the column; it is set apart from the others.
        middle = np.median(known)
        breaks = np.array([distinct[0], distinct[1] if middle == distinct[0] else middle, distinct[-1]])
    digits = next(each for each in range(4, 18) if len({f"{b:.{each}g}" for b in breaks}) == len(set(breaks)))
    ends = [f"{each:.{digits}g}" for each in breaks]
    labels = [f"[{low},{high})" for low, high in pairwise(ends)]
    return [*labels[:-1], labels[-1][:-1] + "]"], breaks[:-1]


def frequent_sets(bits: list[int], fewest: int, longest: int, most: int) -> dict[Itemset, int] | None:
    """Count each set that at least `fewest` rows contain. Return None beyond `most` sets.

    Short sets come first, because they are the cheapest to find when there are too many.
    """
    counts: dict[Itemset, int] = {(item,): rows.bit_count() for item, rows in enumerate(bits)}
    # Each entry is a set, and the later items that each keep it frequent.
    waiting: deque[tuple[Itemset, list[int]]] = deque([((), list(range(len(bits))))])
    while waiting and len(waiting[0][0]) + 1 < longest:
        prefix, items = waiting.popleft()
        shared = functools.reduce(operator.and_, (bits[item] for item in prefix), -1)
        for place, item in enumerate(items[:-1], 1):
            checkpoint()
            itemset, rows, further = (*prefix, item), shared & bits[item], []
            for other in items[place:]:
                if (count := (rows & bits[other]).bit_count()) >= fewest:
                    counts[*itemset, other] = count
                    further.append(other)
            if len(counts) > most:
                return None
            if len(further) > 1:
                waiting.append((itemset, further))
    return dict(sorted(counts.items())) if len(counts) <= most else None

"""This module estimates the Shapley values of any model, from its predictions for mixed rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from slang.core.notes import collecting
from slang.core.parallel import checkpoint
from slang.data.table import Array, Column, Table
from slang.models.contributions.parts import Parts

BACKGROUND_ROWS = 100
ROWS_A_MEAN = 3
CELLS_AT_ONCE = 2_000_000


def background(training: Table, rng: np.random.Generator) -> Table:
    """Return rows that have each column's distribution. The columns are shuffled apart, so no row is real."""
    rows = len(training)
    ranks = ((np.arange(BACKGROUND_ROWS) + 0.5) * rows / BACKGROUND_ROWS).astype(np.intp)

    def spread(column: Column) -> Column:
        ordered = column.take(np.argsort(column.values))
        known = ordered.values[~ordered.missing]
        if column.kind == "number" and 2 * len(np.unique(known)) > rows:
            # Such a number may belong to one row alone, so the mean of a few stands for it.
            bins = np.arange(len(known)) * max(len(known) // ROWS_A_MEAN, 1) // len(known)
            means = (np.bincount(bins, known) / np.bincount(bins))[bins]
            ordered = replace(ordered, values=np.append(means, ordered.values[len(known) :]))
        taken = ordered.take(rng.permutation(ranks))
        return taken.without_unused_levels() if taken.levels and not taken.ordered else taken

    return Table({name: spread(column) for name, column in training.columns.items()})


def estimated(predict: Callable[[Table], Array], rows: Table, others: Table) -> Parts:
    """Turn each background row into the row to explain, a column at a time, in a random order and backwards.

    This is exact, for that background, where no more than two columns interact.
    """
    names, count = tuple(others.columns), len(others)
    forwards = np.random.default_rng(0).permuted(np.tile(np.arange(len(names)), (count, 1)), axis=1)
    turns = np.vstack([forwards, len(names) - 1 - forwards])
    joined = {
        name: replace(Column.concat([others[name], rows[name]]), notation=others[name].notation)
        for name in names
    }
    with collecting():
        base = predict(others if names else rows).mean(axis=0)
        values = np.zeros((len(rows), len(names), len(base)))
        size = max(CELLS_AT_ONCE // (turns.size * (len(names) + 1) or 1), 1)
        steps, donors = np.arange(len(names) + 1), np.tile(np.arange(count), 2)[:, None]
        for start in range(0, len(rows) if names else 0, size):
            checkpoint()
            own = count + np.arange(start, min(start + size, len(rows)))[:, None, None]
            sources = (np.where(turn[:, None] < steps, own, donors).ravel() for turn in turns.T)
            mixed = Table({name: joined[name].take(source) for name, source in zip(names, sources)})
            changes = np.diff(predict(mixed).reshape(len(own), len(turns), len(steps), -1), axis=2)
            values[start : start + size] = np.take_along_axis(changes, turns[None, :, :, None], 2).mean(
                axis=1
            )
    return Parts(names, base, values, "estimated")

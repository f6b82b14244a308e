"""This module turns a frame into the bounded numbers, with nothing missing, that smooth models need."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from slang.core.tags import stored
from slang.data.table import Array
from slang.formula.frame import Frame

_ROWS_A_PIECE = 2**12
_MOST_LEVELS = 100
_MOST_FEATURES = 500
_MOST_VALUES = 2**24


@stored("auto.curve")
@dataclass(frozen=True, eq=False)
class Curves:
    """`Curves` has functions of the variable at `column`, each with a row of `heights`.

    A row has the function's value at each of the `knots`, and last its value where the variable is missing.
    It is straight between knots and level beyond them. A factor's knots are the positions of its levels.
    """

    column: int
    knots: Array
    heights: Array

    def apply(self, x: Frame) -> Array:
        values, count = x.values[:, self.column], len(self.knots)
        places = np.where(np.isnan(values), count, np.interp(values, self.knots, np.arange(count)))
        below, table = places.astype(np.intp), np.ascontiguousarray(self.heights.T, "f")
        found = table[below]
        if (beyond := places - below).any():
            found += beyond.astype("f")[:, None] * np.diff(table, axis=0, append=table[-1:])[below]
        return found


def features(curves: tuple[Curves, ...], x: Frame) -> Array:
    return np.hstack([np.zeros((len(x), 0), "f"), *(each.apply(x) for each in curves)])


def in_pieces(x: Frame) -> Iterator[Frame]:
    """Yield a few thousand rows at a time, so that the features of many rows need little memory."""
    return (x.take(slice(at, at + _ROWS_A_PIECE)) for at in range(0, max(len(x), 1), _ROWS_A_PIECE))


def relevant_curves(x: Frame, relevance: Array, pieces: int, line: float, ramps: float) -> list[Curves]:
    """Return the curves of the most relevant variables, as far as there is room for them."""
    room = int(np.clip(_MOST_VALUES // len(x), _MOST_LEVELS, _MOST_FEATURES))
    columns = np.argsort(-relevance, kind="stable")[: min(np.count_nonzero(relevance), room)]
    pieces = min(pieces, room // max(len(columns), 1) - 1)
    curves = [_curves_of(x, int(column), pieces if pieces > 2 else 0, line, ramps) for column in columns]
    return curves[: np.searchsorted(np.cumsum([len(each.heights) for each in curves]), 1.2 * room)]


def _curves_of(x: Frame, column: int, pieces: int, line: float, ramps: float) -> Curves:
    """Return a factor's dummy variables, or a number's straight line and a ramp for each of its `pieces`.

    The line is scaled by `line` and the ramps by `ramps`. A missing value has a dummy variable too.
    """
    variable, values = x.variables[column], x.values[:, column]
    known = values[~np.isnan(values)]
    if len(variable.levels) > 2 and not variable.ordered:
        count = len(variable.levels)
        sizes = np.bincount(np.nan_to_num(values, nan=count).astype(np.intp), minlength=count + 1)
        common = np.argsort(-sizes, kind="stable")[: min(_MOST_LEVELS, np.count_nonzero(sizes))]
        return Curves(column, np.arange(count, dtype=float), 1.0 * (common[:, None] == np.arange(count + 1)))
    knots = np.unique(known) if len(known) else np.zeros(1)
    if len(knots) > (pieces or 2) + 1:
        shares = np.linspace(0, 1, (pieces or 2) + 1).clip(0.002, 0.998)
        # Where one value fills most rows, the others need knots too.
        tied = np.unique(np.quantile(known, shares))
        knots = tied if len(tied) > len(shares) / 2 else np.union1d(tied, np.quantile(knots, shares[::2]))
    rows = []
    if len(knots) > 1:
        places = np.interp(known, knots, np.arange(len(knots)))
        straight = (knots - knots[0]) / np.ptp(knots)
        spread = np.interp(known, knots, straight).std() if len(knots) > 2 else 1
        rows.append(line * straight / max(spread, 0.1))
        if pieces and len(knots) > 2:
            rows += list(ramps * np.tri(len(knots), k=-1).T[:-1] / np.sqrt(len(knots) - 1))
        rows = [np.append(each, np.interp(places, np.arange(len(knots)), each).mean()) for each in rows]
    if len(known) < len(values):
        rows.append(np.append(np.zeros(len(knots)), 1))
    return Curves(column, knots, np.reshape(rows, (-1, len(knots) + 1)))

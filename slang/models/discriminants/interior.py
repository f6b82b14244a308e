"""This module solves the problem of `smo.py` by an interior-point method (Ferris and Munson, 2002).

It works in double precision on features whose products are the similarities. Its few dozen steps are slower
than those of `smo.py`, but a high cost or unscaled predictors do not add to their number.
"""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from slang.core.parallel import checkpoint
from slang.data.table import Array

_MOST_STEPS = 150
# A step goes at most this share of the way to a bound.
_REACH = 0.95


def solve_interior(
    features: Array, targets: Array, lows: Array, highs: Array, tolerance: float
) -> tuple[float, Array, Array]:
    """Return the least violation of the conditions for an optimum, with its weights and decision values.

    `rooms` has each weight's distances from its two bounds, and `prices` their Lagrange multipliers.
    """
    design, sides = np.column_stack([features, np.ones(len(targets))]), np.array([[1.0], [-1.0]])
    penalised, plane = np.append(np.ones(features.shape[1]), 0), np.zeros(design.shape[1])
    rooms, prices = np.tile((highs - lows) / 2, (2, 1)), np.full((2, len(targets)), np.abs(targets).max())
    # Damping keeps a step's equations solvable where many rows lie on the margin.
    damping = 1e-14 * np.vecdot(design, design)
    best = np.inf, lows, targets

    def newton(curvature: Array, freedoms: Array, weights: Array, pulls: Array) -> tuple[Array, Array]:
        turn = np.linalg.solve(curvature, (weights + freedoms * pulls) @ design - penalised * plane)
        return turn, freedoms * (pulls - design @ turn)

    def curvature_of(freedoms: Array) -> Array:
        scaled = design * np.sqrt(freedoms)[:, None]
        return scaled.T @ scaled + np.diag(penalised)

    with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError):
        for _ in range(_MOST_STEPS):
            checkpoint()
            weights = np.where(rooms[0] < rooms[1], lows + rooms[0], highs - rooms[1])
            slopes, freedoms = targets - design @ plane, 1 / ((prices / rooms).sum(axis=0) + damping)
            gap = (rooms * prices).mean()
            if not gap > 0:
                break
            resting = prices.max(axis=0) > tolerance / 10
            if (np.abs(slopes + (sides * prices).sum(axis=0)) < tolerance).all():
                # The weights that rest go onto their bounds, and the others make up for that.
                rounded = np.where(resting, np.where(slopes < 0, lows, highs), weights)
                if (free := np.where(resting, 0, freedoms)).any():
                    rounded += newton(curvature_of(free), free, rounded, 0 * slopes)[1]
                best = min(best, _judged(features, targets, rounded, lows, highs), key=lambda each: each[0])
                if best[0] < tolerance:
                    break
            # Mehrotra's first step aims at the optimum, and tells the second how far to stay inside.
            curvature, aims = curvature_of(freedoms), np.zeros_like(rooms)
            for is_first in (True, False):
                turn, move = newton(curvature, freedoms, weights, slopes + (sides * aims / rooms).sum(axis=0))
                moves = sides * move
                changes = (aims - prices * moves) / rooms - prices
                length = _REACH / max(-(moves / rooms).min(), -(changes / prices).min(), _REACH)
                if is_first:
                    reached = ((rooms + length * moves) * (prices + length * changes)).mean()
                    aims = gap * (reached / gap) ** 3 - moves * changes
            plane += length * turn
            rooms += length * moves
            prices += length * changes
    return best


def _judged(
    features: Array, targets: Array, weights: Array, lows: Array, highs: Array
) -> tuple[float, Array, Array]:
    weights = weights.clip(lows, highs)
    fitted = features @ (weights @ features)
    slopes = targets - fitted
    top, bottom = slopes[weights < highs].max(initial=-np.inf), slopes[weights > lows].min(initial=np.inf)
    is_balanced = abs(weights.sum()) <= 1e-9 * np.abs(weights).sum()
    return top - bottom if is_balanced else np.inf, weights, fitted + (top + bottom) / 2

"""This module finds a k-means partition, by k-means++ seeding and Hartigan's transfers of single points."""

from __future__ import annotations

import numpy as np

from slang.core.parallel import checkpoint, parallel_map
from slang.data.table import Array
from slang.models.unsupervised import kernels

# Large tables take hundreds of passes to converge, so a start ends when at most this share of rows moves.
SETTLED_SHARE = 1 / 5000
START_PASSES = 50
FINAL_PASSES = 2000


def best_partition(points: Array, k: int, starts: int, rng: np.random.Generator) -> Array:
    """Return each point's cluster in the best of several starts. No single move can improve on it."""
    points = np.subtract(points, points.mean(axis=0), order="C")
    draws = rng.random((starts if k > 1 else 1, k))

    def attempt(start: int) -> tuple[float, Array]:
        labels = _seeded(points, draws[start])
        return _improve(points, labels, k, START_PASSES, int(SETTLED_SHARE * len(points))), labels

    best: list[tuple[float, Array]] = []
    for first in range(0, len(draws), 32):
        tried = best + parallel_map(attempt, range(len(draws))[first : first + 32])
        best = [min(tried, key=lambda each: each[0])]
    labels = best[0][1]
    _improve(points, labels, k, FINAL_PASSES, 0)
    return labels.astype(np.intp)


def _seeded(points: Array, draws: Array) -> Array:
    """Label the points by seeds, each drawn in proportion to its squared distance from the earlier ones."""
    labels, squares = np.zeros(len(points), np.int32), np.full(len(points), np.inf)
    running = np.arange(1.0, len(points) + 1)
    for label, draw in enumerate(draws):
        checkpoint()
        seed = min(int(running.searchsorted(draw * running[-1], "right")), len(points) - 1)
        kernels.add_seed(points, seed, label, labels, squares, running)
    return labels


def _improve(points: Array, labels: Array, k: int, passes: int, few: int) -> float:
    """Changes `labels` until at most `few` points move, and returns the sum of squares."""
    centers, sizes = np.empty((k, points.shape[1])), np.empty(k)
    kernels.recentre(points, labels, centers, sizes)
    margins, before, saw_all = np.zeros(len(points)), centers.copy(), True
    for _ in range(passes):
        checkpoint()
        resolved = kernels.transfer(points, labels, centers, sizes, margins, before) <= few
        if resolved and (saw_all or few):
            break
        # Margins are estimates, so only a pass that skips no point proves that none can move.
        if saw_all := resolved:
            margins[:] = 0
    return kernels.recentre(points, labels, centers, sizes)

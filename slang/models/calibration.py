"""This module calibrates probabilities for models that give only scores."""

from __future__ import annotations

import numpy as np

from slang.data.table import Array
from slang.models.inputs import logistic
from slang.models.lbfgs import minimise

_MOST_ROWS = 20_000


def platt(scores: Array, is_first: Array, weights: Array | float = 1.0) -> Array:
    """Return the slope and intercept that turn a score into the log-odds of the first class (Platt, 1999)."""
    firsts = is_first.sum()
    wanted = np.where(is_first, (firsts + 1) / (firsts + 2), 1 / (len(scores) - firsts + 2))
    unit = np.array([np.sqrt(np.square(scores).mean()) or 1.0, 1.0])
    inputs = np.column_stack([scores, np.ones(len(scores))]) / unit

    def loss(line: Array) -> tuple[float, Array]:
        odds = inputs @ line
        losses = weights * (np.logaddexp(0, odds) - wanted * odds)
        return losses.sum(), (weights * (logistic(odds) - wanted)) @ inputs

    return minimise(loss, np.array([1.0, 0.0]), 50).point / unit


def sharpness(scores: Array, y: Array) -> float:
    """Return the inverse temperature: the factor on the classes' scores whose softmax fits `y` best.

    The weight of one row is spread over the classes, so that the factor is finite when they are separable.
    """
    scores, y = scores[:: len(y) // _MOST_ROWS + 1], y[:: len(y) // _MOST_ROWS + 1]
    behind = np.ascontiguousarray((scores - scores.max(axis=1, keepdims=True)).T)
    unit = -behind.mean() or 1.0
    behind /= unit
    wanted = (behind[y, np.arange(len(y))].sum() * len(y) + behind.mean(axis=0).sum()) / (len(y) + 1)

    def loss(log_factor: Array) -> tuple[float, Array]:
        factor = np.exp(np.clip(log_factor, -30, 30))
        odds = np.exp(factor * behind)
        total = odds.sum(axis=0)
        slope = ((odds * behind).sum(axis=0) / total).sum() - wanted
        return np.log(total).sum() - factor[0] * wanted, factor * slope

    return float(np.exp(np.clip(minimise(loss, np.zeros(1), 50).point[0], -30, 30)) / unit)


def coupled(wins: Array) -> Array:
    """Return class probabilities from `wins[row, i, j]`, the probability of i given that it is i or j.

    The second method of Wu, Lin and Weng (2004), solved exactly. The diagonal of `wins` is 0.
    """
    rows, classes, _ = wins.shape
    diagonal = np.arange(classes)
    system = np.ones((rows, classes + 1, classes + 1))
    system[:, :-1, :-1] = -wins * wins.transpose(0, 2, 1)
    system[:, diagonal, diagonal] = np.square(wins).sum(axis=1)
    system[:, -1, -1] = 0
    shares = np.linalg.solve(system, np.eye(classes + 1)[-1])[:, :-1].clip(0)
    return shares / shares.sum(axis=1, keepdims=True)

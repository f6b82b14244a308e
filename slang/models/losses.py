"""This module has what learners use to judge themselves: losses, and the inner rows to take them on."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from slang.data.table import Array
from slang.formula.frame import Data

LOG_LINKED = ("poisson", "gamma")
# One fold is held out, and not each in turn, from this many rows on.
_PLENTY = 50_000
# A function from the scores of some rows to the gradient and the curvature of their loss.
Derivatives = Callable[[Array], tuple[Array, Array]]


class Objective:
    """An `Objective` is a loss for boosting that is no sum over rows, such as Cox's partial likelihood."""

    def derivatives(self, rows: Array) -> Derivatives:
        """Return the derivatives of the loss of the rows that are marked."""
        raise NotImplementedError

    def loss(self, held_out: Sequence[Array], scores: Array) -> float:
        """Return the loss of the scores of the held-out rows, which come one set after another."""
        raise NotImplementedError


def mean_loss(y: Array, predicted: Array, weights: Array | None = None, loss: str = "squared") -> float:
    """Return the log loss of probabilities, or the named loss of predicted numbers."""
    if predicted.ndim == 2:
        losses = -np.log(np.maximum(predicted[np.arange(len(y)), y], 1e-6))
    elif loss == "poisson":
        losses = predicted - y + y * np.log(np.where(y > 0, y, 1) / predicted)
    elif loss == "gamma":
        losses = y / predicted - 1 - np.log(y / predicted)
    else:
        losses = np.abs(y - predicted) if loss == "absolute" else np.square(y - predicted)
    return float(np.average(losses, weights=weights))


def held_out_sets(data: Data, count: int, rng: np.random.Generator) -> list[Array]:
    """Mark the rows of each of up to `count` folds. There are none if the rows cannot be split.

    A class whose rows all fall in one fold is never held out, so that every fit sees every class.
    """
    plenty = len(data) >= _PLENTY and data.unit != "time"
    folds = data.folds(10 if plenty else count, rng)
    for label in range(len(data.classes)):
        if len(np.unique(folds[data.y == label])) == 1:
            folds[data.y == label] = -1
    sets = [folds == fold for fold in np.unique(folds[folds >= 0])]
    return [each for each in sets if not each.all()][: 1 if plenty else None]

"""This module has the inner folds on which a learner judges its own fits."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from slang.data.groups import sorted_unique
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.losses import Objective

# From this many rows on, two tenths are held out, and not every row in turn.
_PLENTY = 50_000


@dataclass(frozen=True, eq=False)
class InnerFolds:
    """`InnerFolds` marks the rows that each fold holds out. It has no folds if the rows cannot be split.

    Out-of-fold predictions list the held-out rows of one fold after another.
    """

    data: Data
    held_out: tuple[Array, ...]

    @staticmethod
    def of(data: Data, count: int, rng: np.random.Generator) -> InnerFolds:
        """Make up to `count` folds. A class that falls in just one is not held out, so every fit sees it."""
        if len(data.classes) == 1:
            return InnerFolds(data, ())
        plenty = len(data) >= _PLENTY
        folds = data.folds(10 if plenty else count, rng)
        for label in range(len(data.classes)):
            if len(sorted_unique(folds[data.y == label])) == 1:
                folds[data.y == label] = -1
        sets = [folds == fold for fold in sorted_unique(folds[folds >= 0])]
        weights = np.ones(len(data)) if data.weights is None else data.weights
        # Of ten stretches of time, the last is not held out, so that every fit sees the latest rows.
        return InnerFolds(
            data,
            tuple(
                each
                for each in (sets[2::5] or sets if plenty else sets)
                if weights[each].any() and weights[~each].any()
            ),
        )

    @cached_property
    def rows(self) -> Array:
        return np.concatenate([np.flatnonzero(each) for each in self.held_out])

    @cached_property
    def y(self) -> Array:
        return self.data.y[self.rows]

    @cached_property
    def weights(self) -> Array | None:
        return None if self.data.weights is None else self.data.weights[self.rows]

    def loss(self, predicted: Array, name: str | Objective = "squared") -> float:
        """Return the log loss of out-of-fold probabilities, or the named loss of predicted numbers."""
        if isinstance(name, Objective):
            return name.loss(self.held_out, predicted)
        y = self.y
        if predicted.ndim == 2:
            losses = -np.log(np.maximum(predicted[np.arange(len(y)), y], 1e-6))
        elif name == "poisson":
            losses = predicted - y + y * np.log(np.where(y > 0, y, 1) / predicted)
        elif name == "gamma":
            losses = y / predicted - 1 - np.log(y / predicted)
        else:
            losses = np.abs(y - predicted) if name == "absolute" else np.square(y - predicted)
        return float(np.average(losses, weights=self.weights))

    def stop_early(
        self,
        grow: Callable[[int], Array],
        most: int,
        deadline: float = np.inf,
        loss: str | Objective = "squared",
    ) -> tuple[int, Array]:
        """Return the best number of rounds of boosting, and the out-of-fold predictions after that many.

        `grow(n)` adds n rounds on every fold and predicts. It is not called again after `deadline`, which is
        a value of `time.monotonic`.
        """
        rounds, best_rounds, least = 0, 0, 0.0
        while rounds < min(most, 1.15 * best_rounds + 25):
            # The first looks come soon, as the best number is small where there is little to learn.
            more = min(max(rounds, 1), max(10, min(rounds // 10, 30)))
            predicted, rounds = grow(more), rounds + more
            if (found := self.loss(predicted, loss)) < least - 2e-4 * abs(least) or not best_rounds:
                least, best_rounds, best = found, rounds, predicted
            if time.monotonic() > deadline:
                break
        return best_rounds, best

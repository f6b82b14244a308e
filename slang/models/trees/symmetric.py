"""This module boosts symmetric trees for `auto` (Prokhorenkova et al. 2018).

They are smoother than other trees and quicker to grow, and one tree serves every class.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from slang.core.parallel import checkpoint, parallel_map
from slang.core.tags import stored
from slang.data.table import Array
from slang.formula.frame import Data, Frame
from slang.models.folds import InnerFolds
from slang.models.inputs import Scaling
from slang.models.learner import Model
from slang.models.scores import response, row_weights, starting_scores, target_rows
from slang.models.trees.bins import Bins, binned, bins_of
from slang.models.trees.layouts.symmetric import Batch, Growth
from slang.tasks.prediction import Prediction

_ROWS_A_PIECE = 2**12
_TREES_A_BLOCK = 2**6
# The additions to histograms that one fold may make.
_WORK = 1e8
_MOST_LEAVES = 2**20


@stored("auto.symmetric_trees")
@dataclass(frozen=True, eq=False)
class SymmetricTrees:
    """`SymmetricTrees` holds a sum of trees that starts from `start`.

    Level d of tree t sets bit d of a row's leaf if its bin in `bins[variables[t, d]]` is above `cuts[t, d]`.
    `leaves` has the values by tree, score and leaf.
    """

    bins: tuple[Bins, ...]
    start: Array
    variables: Array
    cuts: Array
    leaves: Array

    def scores(self, x: Frame) -> Array:
        bins, totals = binned(self.bins, x), np.tile(self.start, (len(x), 1))
        for low in range(0, len(self.cuts), _TREES_A_BLOCK):
            checkpoint()
            block = slice(low, low + _TREES_A_BLOCK)
            above = (bins[self.variables[block]] > self.cuts[block, :, None]).view(np.uint8)
            reached = sum(above[:, level] * np.uint8(1 << level) for level in range(above.shape[1]))
            values = self.leaves[block].transpose(0, 2, 1)
            places = reached + np.arange(len(values))[:, None] * values.shape[1]
            totals += values.reshape(-1, len(self.start)).take(places, axis=0).sum(axis=0, dtype=float)
        return totals


@stored("auto.symmetric")
@dataclass(frozen=True, eq=False)
class Symmetric(Model):
    """A `Symmetric` model averages the scores of the trees of each inner fold.

    Two classes have one score, the log odds of the second. `gains` says how much each variable helped.
    """

    folds: tuple[SymmetricTrees, ...]
    target: Scaling | None
    gains: Array

    @property
    def rounds(self) -> int:
        return len(self.folds[0].cuts)

    def predict(self, x: Frame) -> Prediction:
        def piece(start: int) -> Array:
            rows = x.take(slice(start, start + _ROWS_A_PIECE))
            return np.mean(parallel_map(lambda trees: trees.scores(rows), self.folds), axis=0)

        scores = np.concatenate(parallel_map(piece, range(0, max(len(x), 1), _ROWS_A_PIECE)))
        return Prediction(response(scores, self.target))


@dataclass(frozen=True)
class Shape:
    """A `Shape` has the settings of symmetric boosting. `rows` and `columns` are shares to choose cuts on.

    Of a variable's cuts between its `bins`, a level `tries` only so many, from a random start.
    """

    depth: int = 6
    rate: float = 0.1
    penalty: float = 3.0
    rows: float = 0.6
    columns: float = 0.4
    bins: int = 48
    tries: int = 255


class _Fold:
    """A `_Fold` boosts on all rows but those held out."""

    def __init__(self, data: Data, y: Array, held: Array, shape: Shape, rng: np.random.Generator) -> None:
        train = rng.permutation(np.flatnonzero(~held))
        y, weights = np.ascontiguousarray(y[:, train]), row_weights(data)[train].astype("f")
        self.shape, self.rng, self.grown = shape, rng, list[tuple[Array, ...]]()
        self.bins = bins_of(data.x.take(train), y, weights, shape.bins, rng)
        self.start = starting_scores(y, weights, len(data.classes))
        rows, counts = np.append(train, np.flatnonzero(held)), np.array([each.count for each in self.bins])
        self.growth = Growth(
            bins=np.ascontiguousarray(binned(self.bins, data.x)[:, rows]),
            counts=counts,
            y=y,
            weights=weights,
            classes=len(data.classes),
            rate=float(shape.rate),
            penalty=float(shape.penalty),
            tries=shape.tries,
            scores=np.repeat(self.start[:, None], len(rows), axis=1).astype("f"),
            gains=np.zeros(len(counts)),
            odds=np.empty_like(y),
            totals=np.empty_like(weights),
            pairs=np.empty(y.shape, np.complex64),
            window=np.empty(int(np.ceil(shape.rows * len(train))), np.complex64),
            sums=np.empty((counts.max() + 1) << shape.depth, np.complex64),
            leaf=np.empty(len(rows), np.uint8),
        )

    def grow(self, rounds: int) -> Array:
        """Add more trees, and return the scores of the held-out rows."""
        from slang.models.trees.kernels.symmetric import grow

        growth, rng, levels = self.growth, self.rng, (rounds, self.shape.depth)
        scores, train = growth.y.shape
        # A variable is offered more often as it proves useful.
        odds = np.sqrt(growth.gains + 0.1 * growth.gains.mean() + 1e-9)
        offers = int(np.ceil(self.shape.columns * len(odds)))
        batch = Batch(
            starts=rng.integers(train - len(growth.window) + 1, size=rounds),
            offered=(rng.exponential(size=(*levels, len(odds))) / odds).argsort()[..., :offers].copy(),
            draws=rng.integers(2**31, size=levels),
            signs=rng.normal(size=(rounds, scores)).astype("f") if scores > 1 else np.ones((rounds, 1), "f"),
            variables=np.empty(levels, np.int32),
            cuts=np.empty(levels, np.uint8),
            leaves=np.empty((rounds, scores, 1 << self.shape.depth), "f"),
        )
        grow(growth, batch)
        self.grown.append((batch.variables, batch.cuts, batch.leaves))
        return growth.scores[:, train:].T.astype(float)

    def trees(self, rounds: int) -> SymmetricTrees:
        return SymmetricTrees(
            self.bins, self.start, *(np.concatenate(each)[:rounds] for each in zip(*self.grown))
        )


def fit_symmetric(
    folds: InnerFolds, shape: Shape, work: float, rng: np.random.Generator, deadline: float = np.inf
) -> tuple[Symmetric, Array]:
    """Boost on each fold while that helps. Return the model and its out-of-fold predictions.

    `work` limits the rounds, and 1 is about a second on a few thousand rows. Where it allows few rounds, each
    learns faster.
    """
    data, (target, y) = folds.data, target_rows(folds.data)
    rows, columns = len(data), len(data.x.variables)
    shape = replace(
        shape,
        rows=min(shape.rows, 0.1 + 8_000 / rows),
        columns=min(shape.columns, 6 * shape.columns / np.sqrt(columns)),
    )
    offers = np.ceil(shape.columns * columns)
    a_round = (
        rows * (shape.depth * (offers * shape.rows + 0.5) + 4 * len(y)) + offers * 2**shape.depth * shape.bins
    )
    most = int(np.clip(work * _WORK * max(rows / 5_000, 1) ** 0.75 / a_round, 100, 2_000 * work))
    most = min(most, max(_MOST_LEAVES // (len(y) << shape.depth), 100))
    shape = replace(shape, rate=shape.rate * float(np.clip(30 / (shape.rate * most), 1, 2.5)))
    growing = parallel_map(
        lambda each: _Fold(data, y, each[0], shape, each[1]),
        list(zip(folds.held_out, rng.spawn(len(folds.held_out)))),
    )

    def grow(rounds: int) -> Array:
        return response(np.concatenate(parallel_map(lambda fold: fold.grow(rounds), growing)), target)

    rounds, predicted = folds.stop_early(grow, most, deadline)
    gains = [np.bincount([each.column for each in fold.bins], fold.growth.gains) for fold in growing]
    return Symmetric(tuple(fold.trees(rounds) for fold in growing), target, np.sum(gains, axis=0)), predicted

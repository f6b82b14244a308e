"""This module holds a fitted boosting model as plain arrays, and predicts with it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from slang.core.parallel import checkpoint, parallel_map
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Frame
from slang.models import abilities
from slang.models.inputs import Scaling, softmax
from slang.models.learner import Model
from slang.models.trees.tables import importance_table
from slang.tasks.prediction import Prediction

MOST_CLASSES = 1_000
_ROWS_A_PIECE = 2**11
_TREES_A_BLOCK = 2**7


@stored("boost.trees")
@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """`BoostedTrees` holds many small trees, stored one after another in flat arrays.

    Tree t has `sizes[t]` splits and one leaf more, and adds to `scores[t]`. A tree's
    split i takes rows from its leaf `sources[i]` to a new leaf i + 1: those whose variable is above
    `cuts[i]`, or, where `cuts[i]` is NaN, whose level is marked in `marks` from `mark_starts[i]` on.
    A row that lacks the variable moves if `missing[i]`. Without `missing`, no value may be missing.
    """

    sizes: Array
    scores: Array
    leaves: Array
    sources: Array
    variables: Array
    cuts: Array
    gains: Array
    mark_starts: Array
    marks: Array
    missing: Array | None = None

    def first(self, count: int) -> BoostedTrees:
        splits = self.sizes[:count].sum()
        return BoostedTrees(
            sizes=self.sizes[:count],
            scores=self.scores[:count],
            leaves=self.leaves[: splits + count],
            sources=self.sources[:splits],
            variables=self.variables[:splits],
            cuts=self.cuts[:splits],
            gains=self.gains[:splits],
            mark_starts=self.mark_starts[: splits + 1],
            marks=self.marks[: self.mark_starts[splits]],
            missing=None if self.missing is None else self.missing[:splits],
        )

    @staticmethod
    def mean(parts: Sequence[BoostedTrees]) -> BoostedTrees:
        """Return the trees whose scores are the mean of those of `parts`."""
        joined = {name: np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])}
        joined["leaves"] /= len(parts)
        joined["mark_starts"] = np.cumsum(
            np.concatenate([[0], *(np.diff(part.mark_starts) for part in parts)])
        )
        return BoostedTrees(**joined)

    def totals(self, values: Array, width: int, stops: set[int]) -> dict[int, Array]:
        """Return the rows' scores after each number of trees in `stops`.

        For trees this small, testing whole columns at once is faster than walking each row down.
        """
        firsts = np.append(0, np.cumsum(self.sizes))

        def add_up(start: int) -> dict[int, Array]:
            columns = np.ascontiguousarray(values[start : start + _ROWS_A_PIECE].T)
            totals, kept = np.zeros((width, columns.shape[1])), {}
            for low in range(0, len(self.sizes), _TREES_A_BLOCK):
                checkpoint()
                trees = np.arange(low, min(low + _TREES_A_BLOCK, len(self.sizes)))
                for tree, reached in zip(
                    trees.tolist(), self._reached(columns, firsts[trees], self.sizes[trees])
                ):
                    totals[self.scores[tree]] += self.leaves[firsts[tree] + tree :].take(reached)
                    if tree + 1 in stops:
                        kept[tree + 1] = totals.T.copy()
            return kept

        pieces = parallel_map(add_up, range(0, max(len(values), 1), _ROWS_A_PIECE))
        return {stop: np.concatenate([piece[stop] for piece in pieces]) for stop in stops}

    def leaf_sizes(self, values: Array, weights: Array | None) -> Array:
        """Return the weight of the rows that reach each leaf."""
        firsts, sizes = np.append(0, np.cumsum(self.sizes)), np.zeros(len(self.leaves))
        for start in range(0, len(values), _ROWS_A_PIECE):
            rows = slice(start, start + _ROWS_A_PIECE)
            columns = np.ascontiguousarray(values[rows].T)
            for low in range(0, len(self.sizes), _TREES_A_BLOCK):
                checkpoint()
                trees = np.arange(low, min(low + _TREES_A_BLOCK, len(self.sizes)))
                reached = (
                    self._reached(columns, firsts[trees], self.sizes[trees])
                    + (firsts[trees] + trees)[:, None]
                )
                counts = None if weights is None else np.tile(weights[rows], len(trees))
                sizes += np.bincount(reached.ravel(), counts, len(sizes))
        return sizes

    def _reached(self, columns: Array, firsts: Array, sizes: Array) -> Array:
        """Return the leaf that each row reaches in each of some consecutive trees."""
        moves = self.moves(columns, np.arange(firsts[0], firsts[-1] + sizes[-1]))
        order = np.argsort(-sizes)
        reached = np.zeros((len(sizes), columns.shape[1]), np.uint8)
        for place in range(sizes.max()):
            splits = firsts[order[: np.count_nonzero(sizes > place)]] + place
            growing, sources = reached[: len(splits)], self.sources[splits, None]
            moved = (growing == sources) & moves[splits - firsts[0]]
            growing += moved.view(np.uint8) * (place + 1 - sources).astype(np.uint8)
        return reached[np.argsort(order)]

    def moves(self, columns: Array, splits: Array) -> Array:
        """Tell for each of these splits which rows it would move."""
        moves = np.empty((len(splits), columns.shape[1]), bool)
        for variable in np.unique(self.variables[splits]):
            places = np.flatnonzero(self.variables[splits] == variable)
            own, column = splits[places], columns[variable]
            absent = np.isnan(column)
            if np.isnan(self.cuts[own[0]]):
                levels, codes = np.unique(np.where(absent, 0, column).astype(np.intp), return_inverse=True)
                found = self.marks[self.mark_starts[own, None] + levels].take(codes, axis=1)
            else:
                cuts, positions = np.unique(self.cuts[own], return_inverse=True)
                found = (column > cuts[:, None])[positions]
            if self.missing is not None and absent.any():
                found[:, absent] = self.missing[own, None]
            moves[places] = found
        return moves


@stored("boost")
@dataclass(frozen=True, eq=False)
class Boosted(Model):
    """`Boosted` is a fitted gradient boosting model.

    It has one score for each class. For a numeric target it has a single score, on the scale `target`,
    or with `log_link` the logarithm of that.
    """

    trees: BoostedTrees
    names: tuple[str, ...]
    classes: int
    target: Scaling | None
    rows: int
    rounds: int
    log_link: bool = False

    def predict(self, x: Frame) -> Prediction:
        return self.predict_together([self], x)[0]

    @classmethod
    def predict_together(cls, variants: Sequence[Self], x: Frame) -> list[Prediction]:
        stops = [len(variant.trees.sizes) for variant in variants]
        longest = variants[int(np.argmax(stops))]
        totals = longest.trees.totals(x.values, longest.classes or 1, set(stops))
        return [Prediction(longest.response(totals[stop])) for stop in stops]

    def response(self, scores: Array) -> Array:
        """Turn scores into probabilities, or into numbers in the target's units."""
        if not self.target:
            return softmax(scores)
        return self.target.undone(np.exp(scores[:, 0]) if self.log_link else scores[:, 0])

    @abilities.importance
    def importance(self) -> Table:
        """Return gbm's relative influence: each variable's percentage of the total gain of the splits."""
        gains = np.bincount(self.trees.variables, self.trees.gains, len(self.names))
        return importance_table(self.names, 100 * gains / (gains.sum() or 1))

    @abilities.glance
    def glance(self) -> Table:
        used = len(np.unique(self.trees.variables))
        return Table.from_rows([{"n": self.rows, "trees": self.rounds, "variables": used}])

    def validate(self, columns: int) -> None:
        trees = self.trees
        splits = trees.sizes.sum()
        per_split: tuple[Array, ...] = (
            trees.sources,
            trees.variables,
            trees.cuts,
            trees.gains,
            trees.mark_starts[1:],
        )
        per_split += () if trees.missing is None else (trees.missing,)
        if any(each.shape != (splits,) for each in per_split) or trees.scores.shape != trees.sizes.shape:
            raise ValueError("the arrays of boost differ in length")
        if len(trees.leaves) != splits + len(trees.sizes) or trees.variables.max(initial=-1) >= columns:
            raise ValueError("a tree of boost refers to what is not there")
        if not 0 <= self.classes <= MOST_CLASSES:
            raise ValueError("boost has an impossible number of classes")

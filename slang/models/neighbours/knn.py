"""This module defines the `knn` learner and its fitted model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from slang.core.notes import note
from slang.core.params import Flag, Whole
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.inputs import Scaling, labels_by_size
from slang.models.learner import Learner, Model
from slang.tasks.prediction import Prediction

if TYPE_CHECKING:
    from slang.models.neighbours.index import Index, NeighbourLists

# class::knn counts a squared distance within this share of the k-th as tied with it.
_TIE_SLACK = 1e-4


@stored("knn.examples")
@dataclass(frozen=True, eq=False)
class TrainingRows:
    """`TrainingRows` holds the scaled rows and targets of `knn`. The index is built when first needed."""

    rows: Array
    factors: Array
    scaling: Scaling
    y: Array
    classes: int

    @cached_property
    def _index(self) -> Index:
        from slang.models.neighbours.index import Index

        return Index(self.rows, self.factors)

    @cached_property
    def _ballots(self) -> tuple[Array, Array, Array]:
        """Return how many copies of each distinct row are in each class, or the sum of their targets."""
        point_of_row, points = self._index.point_of_row, len(self._index.counts)
        if not self.classes:
            return np.arange(points + 1), np.zeros(points, np.intp), np.bincount(point_of_row, self.y)
        pairs, copies = np.unique(point_of_row * self.classes + self.y, return_counts=True)
        starts = np.searchsorted(pairs, np.arange(points + 1) * self.classes)
        return starts, pairs % self.classes, copies.astype(float)

    @cached_property
    def _precedence(self) -> Array:
        return labels_by_size(self.y) if self.classes else np.zeros(1, np.intp)

    def answers(self, x: Frame, ks: Array) -> list[Prediction]:
        """Return a prediction for each of the ascending `ks`, from one search."""
        from slang.models.neighbours.kernels.votes import count_votes

        voters, precedence = (self._index.counts, *self._ballots), self._precedence

        def count(found: NeighbourLists) -> tuple[Array, Array]:
            means = np.empty((len(found.starts) - 1, len(ks), len(precedence)))
            chosen, scratch = np.empty(means.shape[:2], np.intp), np.empty((2, len(precedence)))
            count_votes(*found, *voters, ks, 1 + _TIE_SLACK, precedence, scratch, means, chosen)
            return means, chosen

        means, chosen = self._index.search(self.scaling(x.values), int(ks[-1]), count, _TIE_SLACK)
        if not self.classes:
            return [Prediction(means[:, variant, 0].copy()) for variant in range(len(ks))]
        return [Prediction(means[:, variant].copy(), chosen[:, variant].copy()) for variant in range(len(ks))]


@stored("knn")
@dataclass(frozen=True, eq=False)
class Neighbours(Model):
    """`Neighbours` is a fitted `knn` model. Variants that differ only in `k` share their training rows."""

    examples: TrainingRows
    k: int

    def predict(self, x: Frame) -> Prediction:
        return self.predict_together([self], x)[0]

    @classmethod
    def predict_together(cls, variants: Sequence[Self], x: Frame) -> list[Prediction]:
        ks = sorted({variant.k for variant in variants})
        answers = dict(zip(ks, variants[0].examples.answers(x, np.array(ks))))
        return [answers[variant.k] for variant in variants]

    @abilities.glance
    def glance(self) -> Table:
        return Table.from_rows([{"n": len(self.examples.y), "k": self.k}])

    def validate(self, columns: int) -> None:
        kept = self.examples
        per_column = (kept.factors, kept.scaling.centre, kept.scaling.factor)
        if kept.y.ndim != 1 or kept.rows.shape != (len(kept.y), columns) or not 1 <= self.k <= len(kept.y):
            raise ValueError("the rows of knn do not match its answers")
        if kept.factors.dtype != bool or any(each.shape != (columns,) for each in per_column):
            raise ValueError("the scaling of knn does not match its columns")
        codes = kept.rows[:, kept.factors]
        if not np.isfinite(kept.rows).all() or ((codes < 0) | (codes > max(len(codes), 2**20))).any():
            raise ValueError("the rows of knn hold impossible values")
        if kept.classes and not (
            kept.y.dtype == np.intp and kept.y.min() >= 0 and kept.y.max() == kept.classes - 1 < len(kept.y)
        ):
            raise ValueError("the answers of knn are not its classes")


def _resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    if params["k"] > len(data):
        note("`k` is more than the number of training rows, so `knn` uses them all.")
    return params


@Learner(
    model=Neighbours,
    params={
        "k": Whole(
            "How many neighbours vote. All rows tied with the k-th vote too.", 5, low=1, simpler="higher"
        ),
        "scale": Flag("Whether numbers are scaled to a standard deviation of 1 first.", True),
    },
    design=False,
    shares=("k",),
    resolve_params=_resolve_params,
    effort=10,
    ranges={"k": (5, 1, 3, 7, 11, 15, 21, 31, 45, 65, 101)},
    example='data("iris")\nSpecies ~ . | knn(k=c(1, 5, 15))',
)
def knn(data: Data, rng: np.random.Generator, k: tuple[int, ...], scale: bool) -> list[Neighbours]:
    """Predicts by the vote, or the mean, of the `k` training rows that are nearest to a new row.

    A factor on which two rows differ adds 1 to their squared distance.
    """
    factors = np.array([bool(each.levels) and not each.ordered for each in data.x.variables], bool)
    scaling = Scaling.of(data.x.values, spared=factors | (not scale))
    examples = TrainingRows(scaling(data.x.values), factors, scaling, data.y, len(data.classes))
    return [Neighbours(examples, min(each, len(data))) for each in k]

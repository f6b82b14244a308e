"""This module defines the `rf` learner and its fitted model."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from slang.core.errors import SlangError, counted
from slang.core.notes import note
from slang.core.params import ColumnName, Whole
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.learner import Learner, Model
from slang.models.trees.arrays import require, require_array
from slang.models.trees.forest_fit import bags, grow_forest
from slang.models.trees.packed import PackedTrees
from slang.models.trees.tables import importance_table
from slang.tasks.prediction import Prediction

MOST_TREES = 100_000


@stored("rf")
@dataclass(frozen=True, eq=False)
class Forest(Model):
    """A `Forest` is a fitted random forest.

    A tree's bootstrap sample can be drawn again from its seed, so the forest does not keep the samples.
    """

    trees: PackedTrees
    seeds: Array
    names: tuple[str, ...]
    decreases: Array
    classes: int
    mtry: int

    def _prediction(self, totals: Array, voters: Array | int) -> Prediction:
        shares = totals / voters
        return Prediction(shares if self.classes else shares[:, 0])

    def predict(self, x: Frame) -> Prediction:
        return self.predict_together([self], x)[0]

    @classmethod
    def predict_together(cls, variants: Sequence[Self], x: Frame) -> list[Prediction]:
        counts = [len(variant.trees) for variant in variants]
        sums = variants[counts.index(max(counts))].trees.sums(x.values, counts)
        return [variant._prediction(totals, count) for variant, totals, count in zip(variants, sums, counts)]

    @abilities.oob
    def oob(self, data: Data) -> Prediction:
        in_bag = bags(self.seeds, data)
        voters = np.full(len(data), float(len(self.trees)))
        for bits in in_bag:
            voters -= np.unpackbits(bits, count=len(data), bitorder="little")
        (totals,) = self.trees.sums(data.x.values, skipped=in_bag)
        return self._prediction(totals, np.where(voters > 0, voters, np.nan)[:, None])

    def validate(self, columns: int) -> None:
        require(self.trees.outputs == (self.classes or 1), "the wrong number of classes")
        self.trees.validate(columns)
        require_array(self.seeds, np.uint64, len(self.trees))
        require_array(self.decreases, np.float64, len(self.names))

    @abilities.importance
    def importance(self) -> Table:
        return importance_table(self.names, self.decreases)

    @abilities.glance
    def glance(self, data: Data) -> Table:
        held_out = self.oob(data)
        known = ~np.isnan(held_out.values.reshape(len(data), -1)[:, 0])
        misses = held_out.predicted[known] - data.y[known]
        if data.steps_saw_y or (data.units is not None and data.unit != "copy"):
            note("`rf` gives no out-of-bag error after a step that saw the target, or with groups or times.")
            known[:] = False
        errors = misses != 0 if self.classes else misses**2
        weights = np.ones(len(data)) if data.weights is None else data.weights
        error = np.average(errors, weights=weights[known]) if weights[known].any() else None
        score = {"oob_error" if self.classes else "oob_mse": error}
        return Table.from_rows([{"n": len(data), "ntree": len(self.trees), "mtry": self.mtry} | score])


def _resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    count = len(data.x.variables)
    if not count:
        raise SlangError("`rf` needs at least one predictor.", "`null` is the model without any.")
    mtry = params["mtry"] or (math.isqrt(count) if data.classes else max(count // 3, 1))
    if mtry > count:
        raise SlangError(
            f"`mtry` is {mtry:,}, but the model has only {counted(count, 'predictor')}.",
            "A factor counts as one predictor, however many levels it has.",
        )
    return {**params, "mtry": mtry, "nodesize": params["nodesize"] or (1 if data.classes else 5)}


@Learner(
    model=Forest,
    aliases=("randomForest",),
    params={
        "ntree": Whole("The number of trees.", 500, low=1, high=MOST_TREES),
        "mtry": Whole(
            "How many predictors each split chooses from; if absent, the square root of their number for "
            "classes and a third of it for numbers.",
            None,
            low=1,
        ),
        "nodesize": Whole(
            "A node with at most this many rows is not split; if absent, 1 for classes and 5 for numbers.",
            None,
            low=1,
            simpler="higher",
        ),
        "weights": ColumnName("A column to which each row's chance of being drawn is in proportion.", None),
    },
    design=False,
    selective=True,
    shares=("ntree",),
    resolve_params=_resolve_params,
    summary=("glance", "importance"),
    effort=30,
    ranges={"mtry": (None, 1, 2, 4, 8, 16, 32), "nodesize": (None, 3, 10, 25)},
    example='data("iris")\nSpecies ~ . | rf(ntree=200) | oob; scores; importance',
)
def rf(
    data: Data,
    rng: np.random.Generator,
    ntree: tuple[int, ...],
    mtry: int,
    nodesize: int,
    weights: str | None,
) -> list[Forest]:
    """Fits a random forest. Its probabilities are the shares of the trees that vote for each class."""
    seeds = rng.integers(2**64, size=max(ntree), dtype=np.uint64)
    trees, decreases = grow_forest(data, seeds, mtry, nodesize)
    names = tuple(variable.name for variable in data.x.variables)
    return [
        Forest(
            trees.first(count), seeds[:count], names, decreases[:count].mean(axis=0), len(data.classes), mtry
        )
        for count in ntree
    ]

"""This module defines what steps and learners see: the predictors as numbers, and the target."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from slang.core.errors import SlangError
from slang.data.blocks import has_missing
from slang.data.table import Array, Column, Table
from slang.formula.layout import Layout, Variable

Unit = Literal["group", "time", "copy"]


@dataclass(frozen=True, eq=False)
class Frame:
    """A frame holds the predictors as a matrix of numbers, with a column for each variable.

    `values` is in column order in memory, and is shared: never write to it. A factor's column holds
    positions in its levels. NaN is a missing value, or a level unseen in training. `carried` has the
    columns that the learner's `CarriedColumn` parameters name, as they are in the table.
    """

    values: Array
    layout: Layout
    offset: Array | None = None
    carried: Mapping[str, Column] = field(default_factory=dict)

    @staticmethod
    def of(values: Array, variables: Sequence[Variable]) -> Frame:
        """Return a frame whose formula is the sum of its variables."""
        return Frame(np.asfortranarray(values, float), Layout.additive(variables))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self.layout.variables

    @cached_property
    def has_missing(self) -> bool:
        return has_missing(self.values)

    @cached_property
    def design(self) -> Array:
        """Return R's model matrix without the intercept. It is built once for all the models of a fold."""
        return self.layout.design(self.values)

    @cached_property
    def compact_design(self) -> Any:
        """Return `design`, or the same as a sparse array if it is large and mostly zeros."""
        found = self.layout.sparse_design(self.values)
        return self.design if found is None else found

    def take(self, rows: Array | slice) -> Frame:
        offset = None if self.offset is None else self.offset[rows]
        values = self.values[rows] if isinstance(rows, slice) else self.values.T[:, rows].T
        carried = {name: column.take(rows) for name, column in self.carried.items()}
        return Frame(np.asfortranarray(values), self.layout, offset, carried)

    def carrying(self, table: Table, names: Sequence[str]) -> Frame:
        return replace(self, carried={name: table[name] for name in names}) if names else self


@dataclass(frozen=True, eq=False)
class Data:
    """This is what a learner is fitted to: the predictors, targets and weights of the training rows.

    `y` holds numbers, or integer positions in `classes`, or is None when unsupervised. A learner sees at
    least two classes, each with a row. With two, `positive` is the position of the positive one.
    `units` numbers the rows so that those which belong together share a number, and `unit` says whether they
    are a group, one time, or copies of one row. `folds` keeps them on one side.
    `rows` has each row's position in the table.
    `steps_saw_y` says that a step has used these rows' targets, so no score on them is honest.
    `named` has, while a learner fits, the columns that its `cluster` parameter names.
    """

    x: Frame
    y: Array = None  # type: ignore[assignment]
    classes: tuple[str, ...] = ()
    weights: Array | None = None
    units: Array | None = None
    positive: int = 1
    rows: Array | None = None
    steps_saw_y: bool = False
    unit: Unit = "group"
    named: Mapping[str, Column] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.x)

    def take(self, rows: Array) -> Data:
        def part(values: Array | None) -> Array:
            return None if values is None else values[rows]  # type: ignore[return-value]

        x, y, weights = self.x.take(rows), part(self.y), part(self.weights)
        named = {name: column.take(rows) for name, column in self.named.items()}
        return replace(
            self, x=x, y=y, weights=weights, named=named, units=part(self.units), rows=part(self.rows)
        )

    def without_weightless(self) -> Data:
        if self.weights is None or self.weights.all():
            return self
        if not self.weights.any():
            raise SlangError("Every training row has a weight of 0.")
        return self.take(np.flatnonzero(self.weights))

    def folds(self, count: int, rng: np.random.Generator) -> Array:
        """Return each row's fold for a learner's own cross-validation. There may be fewer than `count`.

        If rows are ordered by time, each fold is one stretch, so no row is predicted from its neighbours.
        """
        if self.unit == "time" and self.units is not None:
            times, ticks = np.unique(self.units, return_inverse=True)
            return ticks * min(count, len(times)) // len(times)
        return deal_folds(len(self), count, rng, self.y if self.classes else None, self.units)


def deal_folds(
    rows: int, count: int, rng: np.random.Generator, classes: Array | None = None, units: Array | None = None
) -> Array:
    """Deal rows into folds, whole units at a time, so that each fold gets its share of each class."""
    if units is not None:
        _, first, unit_of_row = np.unique(units, return_index=True, return_inverse=True)
        return deal_folds(len(first), count, rng, None if classes is None else classes[first])[unit_of_row]
    folds = np.empty(rows, np.intp)
    folds[shuffled_by_class(rows, rng, classes)] = np.arange(rows) % count
    return folds


def shuffled_by_class(rows: int, rng: np.random.Generator, classes: Array | None) -> Array:
    """Return a random order that keeps each class together, and does not depend on the classes' names."""
    order = rng.permutation(rows)
    if classes is None:
        return order
    _, first, class_of_row = np.unique(classes[order], return_index=True, return_inverse=True)
    return order[np.argsort(first[class_of_row], kind="stable")]

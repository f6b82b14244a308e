"""This package holds the resampling schemes, which split rows into training and held-out parts."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from slang.core.declaration import Declaration
from slang.core.errors import SlangError, counted
from slang.core.params import ColumnName
from slang.core.registry import Registry, registry
from slang.data.groups import sorted_unique
from slang.data.rows import Rows
from slang.data.table import Array, Column, Table

GROUP = ColumnName("Rows that share this column's value stay on one side of each split.", None)


@dataclass(frozen=True, eq=False)
class Split:
    """A `Split` is one division of the rows into a training part and a held-out part."""

    train: Rows
    test: Rows
    repeat: int = 1
    fold: int = 1


@dataclass(frozen=True, eq=False)
class Resampling:
    """A `Resampling` is the splits that a scheme made, and how their scores are combined.

    `pooled` scores the folds of a repeat together. `resub_share` is the weight of the training rows' score.
    With `fits_on_training`, the fitted model is that of the one split, not one trained on all rows.
    """

    splits: tuple[Split, ...]
    description: str
    pooled: bool = False
    resub_share: float = 0.0
    fits_on_training: bool = False


@dataclass(frozen=True, eq=False)
class Sample:
    """A `Sample` is the rows to split, which are a task's rows or the training part of an outer split.

    `index` places them in `table`. Rows with the same entry in `units` must stay together.
    """

    table: Table
    index: Array
    classes: Array | None
    units: Array | None
    repeats: bool

    def __len__(self) -> int:
        return len(self.index)

    @property
    def unit_count(self) -> int:
        """Return the number of rows, or of groups, that can be assigned to folds."""
        return len(self) if self.units is None else len(sorted_unique(self.units))

    def column(self, name: str) -> Column:
        column = self.table[name].take(self.index)
        if missing := int(column.missing.sum()):
            raise SlangError(
                f"`{name}` decides the splits, but is missing in {counted(missing, 'row')}.",
                f"Leave them out with `filter(!is.na({name}))`.",
            )
        return column

    def grouped_by(self, group: str | None) -> Array | None:
        return self.column(group).values if group else self.units

    def rows(self, positions: Array) -> Rows:
        return Rows(self.table, self.index[positions], repeats=self.repeats)

    def all_rows(self) -> Rows:
        is_whole = np.array_equal(self.index, np.arange(len(self.table)))
        return Rows(self.table, self.index, repeats=self.repeats, is_whole=is_whole)

    def holding_out(self, positions: Array, repeat: int = 1, fold: int = 1) -> Split:
        return Split(
            Rows(self.table, self.index, positions, self.repeats), self.rows(positions), repeat, fold
        )

    def by_fold(self, folds: Array, repeat: int = 1) -> list[Split]:
        order = np.argsort(folds, kind="stable")
        parts = np.split(order, np.flatnonzero(np.diff(folds[order])) + 1)
        return [self.holding_out(part, repeat, fold) for fold, part in enumerate(parts, 1)]


@dataclass(frozen=True, kw_only=True, eq=False)
class Scheme(Declaration):
    """A `Scheme` declares a way of resampling. It decorates `split(sample, rng, **params) -> Resampling`.

    `on` names the rows that it scores. A scheme that is not on "test" rows makes no splits, and a study may
    use it together with another.
    """

    on: str = "test"
    targets: tuple[str, ...] = ("supervised",)
    kind = "scheme"
    registry = "scheme"


SCHEMES: Registry[Scheme] = registry("scheme")

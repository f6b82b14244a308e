"""This module defines a selection of a table's rows, such as the training part of a fold."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from slang.data.table import Array, Table


@dataclass(frozen=True, eq=False)
class Rows:
    """This is a selection of a table's rows: those listed in `base`, less its entries at `without`.

    The training parts of many folds can thus share one array. `repeats` says that a row may come twice.
    """

    table: Table
    base: Array
    without: Array | None = None
    repeats: bool = False
    is_whole: bool = False

    @staticmethod
    def all(table: Table) -> Rows:
        return Rows(table, np.arange(len(table)), is_whole=True)

    def __len__(self) -> int:
        return len(self.base) - (0 if self.without is None else len(self.without))

    @property
    def index(self) -> Array:
        return self.base if self.without is None else np.delete(self.base, self.without)

    def take(self, names: Table | None = None) -> Table:
        """Return these rows as a table, with the columns that `names` has, or with all."""
        table = self.table if names is None else self.table.select(names.columns)
        return table if self.is_whole else table.take(self.index)

"""Some of a table's rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from slang.data.table import Array, Table


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows at `base`, less the entries of `base` at `without`.

    So the training parts of many folds share one array. `repeats` says that a row may come more than once.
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
        """These rows as a table, with the columns that `names` has, or all."""
        table = self.table if names is None else self.table.select(names.columns)
        return table if self.is_whole else table.take(self.index)

from __future__ import annotations

import numpy as np

from slang.blocks import Block, Grid, Shown
from slang.data.table import Table
from slang.reports import Report, per_model
from slang.results.result import Entry, Result


@Report(method="importance", example='data("iris")\nSpecies ~ . | rf(ntree=100) | importance')
def importance(result: Result) -> Shown:
    """How much each variable matters to the fitted model."""
    tables = {entry: _ranked(table) for entry, table in result.described("importance").items()}
    return per_model(result, "importance", "Importance", tables, _bars)


def _ranked(table: Table) -> Table:
    order = np.argsort(-table["importance"].values, kind="stable")
    return table.take(order).with_columns({"rank": np.arange(1, len(table) + 1)})


def _bars(entry: Entry, table: Table) -> list[Block]:
    return [Grid(table.select(["variable", "importance"]), bars="importance", most=20)]

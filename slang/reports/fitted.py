"""Reports that show a table of the fitted model as it is."""

from __future__ import annotations

from slang.blocks import Block, Grid, Shown, Text
from slang.data.table import Table
from slang.errors import counted
from slang.reports import Report
from slang.reports._views import titled
from slang.results.result import Entry, Result


@Report(method="coef", example='data("mtcars")\nmpg ~ wt + hp | lm | coef')
def coef(result: Result) -> Shown:
    """The fitted model's coefficients, with standard errors and p-values where they are defined."""

    def show(entry: Entry, table: Table) -> list[Block]:
        filled = [name for name, column in table.columns.items() if not column.missing.all()]
        grid, zero = Grid(table.select(filled).without("low", "high")), table["estimate"].values == 0
        if len(table) <= grid.most or not zero.any():
            return [grid]
        return [
            Grid(grid.table.take(~zero)),
            Text(f"Not shown: {counted(int(zero.sum()), 'coefficient')} of 0.", "aside"),
        ]

    return titled(result, "coef", "Coefficients of {}", result.described("coef"), show)


@Report(method="glance", example='data("mtcars")\nmpg ~ wt + hp | lm | glance')
def glance(result: Result) -> Shown:
    """One row of figures for each fitted model."""
    tables = result.described("glance")
    families: dict[str, dict[Entry, Table]] = {}
    for entry, table in tables.items():
        families.setdefault(entry.candidate.name, {})[entry] = table
    blocks: list[Block] = []
    for name, family in families.items():
        table = result.tidy("glance", family)
        heading = f"{result.name(*family) if len(family) == 1 else name} at a glance"
        blocks += [
            Text(heading, "heading"),
            Grid(table.without("model", "task") if len(family) == 1 else table),
        ]
    return Shown((result.tidy("glance", tables),), tuple(blocks))


@Report(method="cptable", example='data("mtcars")\nmpg ~ . | rpart(minsplit=6) | cptable')
def cptable(result: Result) -> Shown:
    """A tree's pruning sequence, with the cross-validated error of each size."""
    return titled(
        result, "cptable", "Pruning table of {}", result.described("cptable"), lambda _, table: [Grid(table)]
    )

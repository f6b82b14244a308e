"""These reports each show a table of the fitted model."""

from __future__ import annotations

from collections.abc import Iterator

from slang.core.errors import counted
from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.models import abilities
from slang.reports._bootstrap import bootstrap_samples, bootstrapped
from slang.reports._views import titled
from slang.reports.blocks import Block, Grid, Shown, Text
from slang.reports.report import Report


@Report(ability=abilities.coef, example='data("mtcars")\nmpg ~ wt + hp | lm | coef')
def coef(result: StudyResult) -> Shown:
    """The fitted model's coefficients, with standard errors and p-values where they are defined.

    Under `bootstrap`, the standard errors and the bounds come from the samples.
    """

    def show(entry: Entry, table: Table) -> Iterator[Block]:
        samples = len(bootstrap_samples(entry))
        shown = table.select(name for name, column in table.columns.items() if not column.missing.all())
        grid, zero = Grid(shown if samples else shown.without("low", "high")), table["estimate"].values == 0
        if len(table) <= grid.most or not zero.any():
            yield grid
        else:
            yield Grid(grid.table.take(~zero))
            yield Text(f"Not shown: {counted(int(zero.sum()), 'coefficient')} of 0.", "aside")
        if samples:
            source = counted(samples, "bootstrap sample")
            yield Text(f"Standard errors and 95% percentile bounds are from {source}.", "aside")

    return titled(
        result, "coef", "Coefficients of {}", bootstrapped(result, result.described(abilities.coef)), show
    )


@Report(ability=abilities.glance, example='data("mtcars")\nmpg ~ wt + hp | lm | glance')
def glance(result: StudyResult) -> Shown:
    """One row of figures for each fitted model."""
    tables = result.described(abilities.glance)
    families: dict[str, dict[Entry, Table]] = {}
    for entry, table in tables.items():
        families.setdefault(entry.candidate.name, {})[entry] = table
    blocks: list[Block] = []
    for name, family in families.items():
        table = result.tidy("glance", family)
        heading = f"{next(iter(family)).name if len(family) == 1 else name} at a glance"
        blocks += [
            Text(heading, "heading"),
            Grid(table.without("model", "task") if len(family) == 1 else table),
        ]
    return Shown((result.tidy("glance", tables),), tuple(blocks))


@Report(ability=abilities.cptable, example='data("mtcars")\nmpg ~ . | rpart(minsplit=6) | cptable')
def cptable(result: StudyResult) -> Shown:
    """A tree's pruning sequence, with the cross-validated error of each size."""
    return titled(
        result,
        "cptable",
        "Pruning table of {}",
        result.described(abilities.cptable),
        lambda _, table: [Grid(table)],
    )

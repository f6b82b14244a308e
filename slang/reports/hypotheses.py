"""The `test` report shows what a study's hypothesis tests found."""

from __future__ import annotations

from slang.engine.results.result import StudyResult
from slang.models import abilities
from slang.reports.blocks import Block, Grid, Shown, Text
from slang.reports.report import Report


@Report(ability=abilities.test, example='data("mtcars")\nmpg ~ am | t.test; wilcox.test | test')
def test(result: StudyResult) -> Shown:
    """Each test's statistic, degrees of freedom and p-value, with any estimate and its bounds."""
    tables = result.described(abilities.test)
    blocks: list[Block] = []
    for candidate in dict.fromkeys(entry.candidate for entry in tables):
        table = result.tidy(
            "test", {entry: tables[entry] for entry in tables if entry.candidate is candidate}
        )
        methods = table["method"].levels if "method" in table else ()
        heading = f"{candidate.label}: {methods[0]}" if len(methods) == 1 else candidate.label
        table = table.without("model", "method") if len(methods) == 1 else table.without("model")
        known = [name for name, column in table.columns.items() if not column.missing.all()]
        blocks += [Text(heading, "heading"), Grid(table.select(known))]
    return Shown((result.tidy("test", tables),), tuple(blocks))

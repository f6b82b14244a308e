"""These reports describe a discriminant analysis."""

from __future__ import annotations

from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.models import abilities
from slang.reports._views import titled
from slang.reports.blocks import Block, Grid, Shown
from slang.reports.report import Report

MOST_SHOWN = 20


@Report(targets=("classes",), ability=abilities.means, example='data("iris")\nSpecies ~ . | lda | means')
def means(result: StudyResult) -> Shown:
    """The mean of each term in each class."""

    def show(entry: Entry, table: Table) -> list[Block]:
        classes = list(dict.fromkeys(table["class"].tolist()))
        terms = table["term"].take(slice(len(table) // max(len(classes), 1)))
        by_class = dict(zip(classes, table["mean"].values.reshape(len(classes), len(terms))))
        return [Grid(Table.of({"": terms, **by_class}), most=MOST_SHOWN)]

    return titled(result, "means", "Class means of {}", result.described(abilities.means), show)


@Report(
    targets=("classes",),
    ability=abilities.discriminants,
    example='data("iris")\nSpecies ~ . | lda | discriminants',
)
def discriminants(result: StudyResult) -> Shown:
    """Each term's coefficient in each linear discriminant."""
    tables = result.described(abilities.discriminants)
    return titled(
        result,
        "discriminants",
        "Discriminants of {}",
        tables,
        lambda _, table: [Grid(table, most=MOST_SHOWN)],
    )

"""The `rules` report lists association rules."""

from __future__ import annotations

from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.models import abilities
from slang.reports._rows import Unsupervised
from slang.reports._views import titled
from slang.reports.blocks import Axis, Block, Chart, Grid, Layer, Shown, Text


@Unsupervised(
    ability=abilities.rules, example='data("census")\n~ marital.status + sex + income | apriori | rules'
)
def rules(result: StudyResult) -> Shown:
    """Association rules, highest lift first. Lift is confidence over the outcome's share of all rows."""
    return titled(result, "rules", "Rules of {}", result.described(abilities.rules), _show)


def _show(entry: Entry, table: Table) -> list[Block]:
    if not len(table):
        return [Text("No rule is common and reliable enough. Lower `support` or `confidence`.")]
    layers = (Layer("points", table["support"].values, table["lift"].values, entry.label),)
    chart = Chart("Rules by support and lift", Axis("support"), Axis("lift"), layers, page_only=True)
    return [Grid(table.without("count"), most=20), chart]

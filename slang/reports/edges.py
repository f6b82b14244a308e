"""The `edges` report lists the pairs of columns that a graphical model relates."""

from __future__ import annotations

import numpy as np

from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.models import abilities
from slang.reports._rows import Unsupervised
from slang.reports._views import titled
from slang.reports.blocks import Axis, Block, Chart, Grid, Layer, Shown, Text

MOST_DRAWN = 40


@Unsupervised(ability=abilities.edges, example='data("mtcars")\n~ . | scale | glasso(rho=0.5) | edges')
def edges(result: StudyResult) -> Shown:
    """The pairs of columns that are related given all the others, strongest first."""
    return titled(result, "edges", "Edges of {}", result.described(abilities.edges), _show)


def _show(entry: Entry, table: Table) -> list[Block]:
    if not len(table):
        return [Text("No two columns are related at this penalty. Lower `rho`.")]
    drawn = table.take(slice(MOST_DRAWN))
    pairs = tuple(
        f"{first} – {second}" for first, second in zip(drawn["from"].tolist(), drawn["to"].tolist())
    )
    layers = (Layer("bars", np.arange(len(drawn), dtype=float), drawn["partial_cor"].values, entry.label),)
    axes = Axis(ticks=pairs), Axis("partial correlation")
    return [Grid(table, most=20), Chart("Strongest edges", *axes, layers, flipped=True, page_only=True)]

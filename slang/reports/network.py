"""The `network` report shows a neural network's weights, its diagram and how its loss fell."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.models import abilities
from slang.reports._views import titled
from slang.reports.blocks import Axis, Block, Chart, Grid, Layer, Shown, Text
from slang.reports.report import Report

MOST_DRAWN = 60


@Report(ability=abilities.network, example='data("iris")\nSpecies ~ . | nn(size=2, decay=0.1) | network')
def network(result: StudyResult) -> Shown:
    """A neural network's weights, a diagram of the strongest, and the loss after each iteration."""
    found = result.described(abilities.network)
    weights, losses = ({entry: each[at] for entry, each in found.items()} for at in (0, 1))

    def show(entry: Entry, table: Table) -> Iterator[Block]:
        yield Grid(table)
        yield Text("`weight` is in the data's units, and `scaled` is for the scaled columns.", "aside")
        yield _diagram(table)
        line = Layer("line", losses[entry]["iteration"].values, losses[entry]["loss"].values, entry.label)
        yield Chart("Loss by iteration", Axis("iteration"), Axis("loss"), (line,))

    shown = titled(result, "network", "Weights of {}", weights, show)
    return Shown((*shown.tables, result.tidy("iterations", losses)), shown.blocks)


def _diagram(table: Table) -> Chart:
    links = [row for row in table.rows() if row["from"] != "(bias)" and row["scaled"]]
    least = min(sorted(abs(row["scaled"]) for row in links)[-MOST_DRAWN:], default=0)
    links = [row for row in links if abs(row["scaled"]) >= least]
    ends = [((row["layer"] - 1, row["from"]), (row["layer"], row["to"])) for row in links]
    units = list(dict.fromkeys(unit for pair in ends for unit in pair))
    places: dict[tuple[int, str], tuple[float, float]] = {}
    inputs = tuple(name for layer, name in units if not layer)[::-1]
    for layer in range(3):
        own = [unit for unit in units if unit[0] == layer]
        places |= {
            unit: (layer, len(inputs) * (1 - (at + 0.5) / len(own)) - 0.5) for at, unit in enumerate(own)
        }
    lines = np.array([(*places[start], *places[end]) for start, end in ends], np.float64).reshape(-1, 4)
    rising = np.array([row["scaled"] > 0 for row in links], bool)
    layers = [
        Layer("segments", x, y, name, x2, y2)
        for name, (x, y, x2, y2) in (("positive", lines[rising].T), ("negative", lines[~rising].T))
        if len(x)
    ]
    x, y = np.array(list(places.values()), np.float64).reshape(-1, 2).T
    layers.append(
        Layer("points", x, y, "unit", labels=tuple(name if layer else "" for layer, name in places))
    )
    return Chart(
        "Strongest weights",
        Axis(ticks=("input", "hidden", "output")),
        Axis(ticks=inputs),
        tuple(layers),
        page_only=True,
    )

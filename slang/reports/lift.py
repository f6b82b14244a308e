"""The `lift` report shows how many of the positive rows a model puts at the top of its list."""

from __future__ import annotations

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.params import Whole
from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.reports._views import DIAGONAL, each_task, held_out, leading, on_rows
from slang.reports.blocks import Axis, Block, Chart, Grid, Layer, Shown, Text
from slang.reports.report import Report
from slang.tasks.metrics import Scored


def _check(result: StudyResult, bins: int) -> None:
    if (count := max(entry.task.trained_classes for entry in result.possible)) != 2:
        hint = 'Set one class against the rest, as in `I(Species == "setosa") ~ .`.'
        raise SlangError(f"`lift` needs two classes, and the target has {count:,}.", hint)


@Report(
    targets=("classes",),
    check=_check,
    params={"bins": Whole("How many equal parts to cut the rows into.", 10, low=2, high=1000)},
    example='data("mtcars")\nam ~ wt | nb | cv(4); lift(4)',
)
def lift(result: StudyResult, bins: int) -> Shown:
    """The rows by tenths, from the most to the least likely to be positive.

    `lift` is a tenth's rate of positives over that of all rows, and `gain` the share of positives so far.
    """
    tables = {}
    for entry, scored in held_out(result).items():
        if (scored.actual == scored.positive).any():
            tables[entry] = _binned(scored, bins)
        else:
            note("No scored row is positive, so there is no lift for", [entry.name])

    def show(entries: list[Entry]) -> list[Block]:
        drawn, aside = leading(entries)
        blocks: list[Block] = []
        for entry in drawn:
            blocks.append(Text(f"Lift of {entry.label} {on_rows(result, entry)}", "heading"))
            blocks.append(Grid(tables[entry], bars="lift"))
        shares, task = np.linspace(0, 1, bins + 1), entries[0].task
        lines = [Layer("line", shares, np.append(0, tables[e]["gain"].values), e.label) for e in drawn]
        axes = Axis("share of rows"), Axis("share of positives")
        return [
            *blocks,
            Chart(f"Gains: class {task.classes[task.positive]}", *axes, (DIAGONAL, *lines)),
            *aside,
        ]

    return Shown((result.tidy("lift", tables),), each_task(tables, show))


def _binned(scored: Scored, bins: int) -> Table:
    """Rows with equal probabilities share their positives evenly, so their order does not matter."""
    place = np.unique(-scored.prediction.values[:, scored.positive], return_inverse=True)[1]
    positives = np.where(scored.actual == scored.positive, scored.weights, 0)
    rows, hits = (np.append(0, np.bincount(place, each).cumsum()) for each in (scored.weights, positives))
    shares = np.linspace(0, 1, bins + 1)
    gains = np.interp(shares, rows / rows[-1], hits / hits[-1])
    lifts = np.diff(gains) * bins
    figures = {"rate": lifts * hits[-1] / rows[-1], "lift": lifts, "cumulative_lift": gains[1:] / shares[1:]}
    return Table.of({"bin": np.arange(1, bins + 1), **figures, "gain": gains[1:]})

"""The `origins` report shows the forecasts from each origin over the series."""

from __future__ import annotations

import numpy as np

from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.reports.blocks import Axis, Block, Chart, Layer, Shown, Text
from slang.reports.report import Report
from slang.syntax.deparse import deparse
from slang.tasks.series.task import ticks_of, timeline_of

SERIES_DRAWN = 4
PAST_SHOWN = 100


@Report(
    targets=("series",),
    chart=lambda result, ranked: [_chart(ranked[:1])],
    example='data("airpassengers")\npassengers ~ month | snaive; drift | rolling(horizon=12); origins',
)
def origins(result: StudyResult) -> Shown:
    """The held-out forecasts from each origin, drawn over the series."""
    sound = {each for each in result.scored("test") if any(fold.scored for fold in each.folds["test"])}
    tasks = [drawn for task in result.by_task() if (drawn := [each for each in task if each in sound])]
    tidy = result.tidy("origins", {entry: _rows(entry) for task in tasks for entry in task})
    blocks: list[Block] = [Text("Forecasts from each origin", "heading"), *map(_chart, tasks[:SERIES_DRAWN])]
    if len(tasks) > SERIES_DRAWN:
        blocks.append(Text(f"These are the first {SERIES_DRAWN} of {len(tasks):,} series.", "aside"))
    return Shown((tidy,), tuple(blocks))


def _rows(entry: Entry) -> Table:
    clock, tables = timeline_of(entry.task).clock, []
    for fold in entry.folds["test"]:
        if fold.scored:
            ticks, origin = ticks_of(entry.task, fold.split.test), ticks_of(entry.task, fold.split.train)[-1]
            times = {"origin": clock.written(np.full(len(ticks), origin)), "time": clock.written(ticks)}
            values = {"actual": fold.scored.actual, "predicted": fold.scored.predicted}
            tables.append(Table.of(times | {"step": ticks - origin} | values))
    return Table.concat(tables)


def _chart(entries: list[Entry]) -> Chart:
    task, timeline = entries[0].task, timeline_of(entries[0].task)
    assert task.response
    times = task.table[timeline.name].wall_clock()
    folds = [(each, fold) for each in entries for fold in each.folds.get("test", ()) if fold.scored]
    first = min((int(fold.index[0]) for _, fold in folds), default=0)
    shown = slice(max(0, first - max(PAST_SHOWN, len(times) - first)), None)
    layers = [Layer("line", times.values[shown], task.actual(entries[0].trial.final)[shown], "actual")]
    layers += [
        Layer(
            "line" if len(fold.index) > 1 else "points",
            times.values[fold.index],
            fold.scored.predicted,
            each.label,
        )
        for each, fold in folds
        if fold.scored
    ]
    title = "Forecasts from each origin" + (f" for {task.name}" if task.name else "")
    x = Axis(timeline.name, "date" if times.kind == "date" else "linear")
    return Chart(title, x, Axis(deparse(task.response.expression)), tuple(layers))

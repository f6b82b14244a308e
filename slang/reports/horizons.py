"""The `horizons` report scores forecasts by the number of steps ahead."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from slang.core.errors import counted
from slang.data.table import Array, Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.reports.blocks import Axis, Chart, Grid, Layer, Shown, Text
from slang.reports.report import Report
from slang.tasks.metrics import Metric
from slang.tasks.scoring import measure, pooled
from slang.tasks.series.task import ticks_of


@Report(
    targets=("series",),
    example='data("airpassengers")\npassengers ~ month | naive; snaive | rolling(horizon=6); horizons',
)
def horizons(result: StudyResult) -> Shown:
    """Each model's scores by the number of steps ahead, pooled over the origins."""
    metrics = result.study.metrics
    sound = [entry for entry in result.scored("test") if all(fold.scored for fold in entry.folds["test"])]
    tables = {entry: _by_step(entry, metrics) for entry in sound}
    tidy = result.tidy("horizons", tables)
    if not tables:
        return Shown((tidy,), ())
    name, tasks = metrics[0].name, len(result.by_task())
    steps, means = _means(tables, name)
    lines = tuple(
        Layer("line" if len(steps) > 1 else "points", steps, y, label) for label, y in means.items()
    )
    heading = f"{name} by steps ahead" + (
        f", mean of {counted(tasks, 'series', 'series')}" if tasks > 1 else ""
    )
    grid = Grid(Table.of({"step": steps} | means), most=24)
    return Shown(
        (tidy,), (Text(heading, "heading"), grid, Chart(heading, Axis("steps ahead"), Axis(name), lines))
    )


def _by_step(entry: Entry, metrics: tuple[Metric, ...]) -> Table:
    folds, ticks = entry.folds["test"], partial(ticks_of, entry.task)
    ahead = np.concatenate([ticks(fold.split.test) - ticks(fold.split.train)[-1] for fold in folds])
    scored = pooled([fold.scored for fold in folds if fold.scored])
    rows: list[dict[str, Any]] = []
    for step in np.unique(ahead):
        part = scored.take(ahead == step)
        rows += (
            {"step": step, "metric": each.name, "value": measure(each, part)[0], "n": len(part.actual)}
            for each in metrics
        )
    return Table.from_rows(rows)


def _means(tables: dict[Entry, Table], metric: str) -> tuple[Array, dict[str, Array]]:
    """Return the steps, and each model's score at them as a mean over the series."""
    steps = np.unique(np.concatenate([table["step"].values for table in tables.values()]))
    sums = {entry.label: np.zeros((2, len(steps))) for entry in tables}
    for entry, table in tables.items():
        known = table.take((table["metric"].codes_in([metric]) == 0) & ~table["value"].missing)
        at = np.searchsorted(steps, known["step"].values)
        sums[entry.label][:, at] += known["value"].values, np.ones(len(at))
    return steps, {label: total / np.where(count, count, np.nan) for label, (total, count) in sums.items()}

"""The `series` report describes each time series of a study."""

from __future__ import annotations

from collections.abc import Sequence

from slang.data.rows import Rows
from slang.data.table import Column, Table
from slang.engine.results.result import StudyResult
from slang.reports.blocks import Grid, Shown, Text
from slang.reports.report import Report, no_jobs
from slang.tasks.series.task import ticks_of, timeline_of
from slang.tasks.task import Task


@Report(
    targets=("series",), needs=no_jobs, example='data("airpassengers")\npassengers ~ month | snaive | series'
)
def series(result: StudyResult) -> Shown:
    """A row for each series: its span, frequency, season and gaps, or why it was left out."""
    study = result.study
    tables = [_described([trial.task for trial in study.trials])]
    if study.left_out:
        tables.append(Table.of({"task": list(study.left_out), "left_out": list(study.left_out.values())}))
    elif not study.trials[0].task.name:
        tables = [tables[0].without("task")]
    grids = (Grid(table, most=12) for table in tables)
    return Shown((Table.concat(tables).named("series"),), (Text("Series", "heading"), *grids))


def _described(tasks: Sequence[Task]) -> Table:
    ticks = [ticks_of(task, Rows.all(task.table)) for task in tasks]
    clocks = [timeline_of(task).clock for task in tasks]
    ends = Column.concat([clock.written(each[[0, -1]]) for clock, each in zip(clocks, ticks)])
    return Table.of(
        {
            "task": [task.name for task in tasks],
            "rows": list(map(len, ticks)),
            "first": ends.take(slice(0, None, 2)),
            "last": ends.take(slice(1, None, 2)),
            "frequency": [clock.frequency for clock in clocks],
            "period": [clock.period for clock in clocks],
            "gaps": [each[-1] + 1 - len(each) for each in ticks],
        }
    )

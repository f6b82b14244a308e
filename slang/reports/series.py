"""The `series` report describes each time series of a study."""

from __future__ import annotations

from slang.data.table import Table
from slang.engine.results.result import StudyResult
from slang.reports.blocks import Grid, Shown, Text
from slang.reports.report import Report, no_jobs
from slang.tasks.series.task import timeline_of
from slang.tasks.series.trials import gaps
from slang.tasks.task import Trial


@Report(
    targets=("series",), needs=no_jobs, example='data("airpassengers")\npassengers ~ month | snaive | series'
)
def series(result: StudyResult) -> Shown:
    """A row for each series: its span, frequency, season and gaps, or why it was left out."""
    study = result.study
    tables = [Table.concat([_described(trial) for trial in study.trials])]
    if study.left_out:
        tables.append(Table.of({"task": list(study.left_out), "left_out": list(study.left_out.values())}))
    elif not study.trials[0].task.name:
        tables = [tables[0].without("task")]
    grids = (Grid(table, most=12) for table in tables)
    return Shown((Table.concat(tables).named("series"),), (Text("Series", "heading"), *grids))


def _described(trial: Trial) -> Table:
    task, timeline = trial.task, timeline_of(trial.task)
    times = task.table[timeline.name]
    return Table.of(
        {
            "task": [task.name],
            "rows": [len(times)],
            "first": times.take(slice(1)),
            "last": times.take(slice(-1, None)),
            "frequency": [timeline.clock.frequency],
            "period": [timeline.clock.period],
            "gaps": [len(gaps(trial))],
        }
    )

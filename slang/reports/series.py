from __future__ import annotations

from slang.blocks import Grid, Shown, Text
from slang.data.table import Table
from slang.plan.series import gaps
from slang.plan.study import Trial
from slang.reports import Report
from slang.results.result import Result


@Report(targets=("series",), example='data("airpassengers")\npassengers ~ month | snaive | series')
def series(result: Result) -> Shown:
    """A row for each series: its span, frequency, season and gaps, or why it was left out."""
    study = result.study
    tables = [Table.concat([_described(trial) for trial in study.trials])]
    if study.left_out:
        tables.append(Table.of({"task": list(study.left_out), "left_out": list(study.left_out.values())}))
    elif not study.trials[0].problem.name:
        tables = [tables[0].without("task")]
    grids = (Grid(table, most=12) for table in tables)
    return Shown((Table.concat(tables).named("series"),), (Text("Series", "heading"), *grids))


def _described(trial: Trial) -> Table:
    problem, timeline = trial.problem, trial.problem.timeline
    times = problem.table[timeline.name]
    return Table.of(
        {
            "task": [problem.name],
            "rows": [len(times)],
            "first": times.take(slice(1)),
            "last": times.take(slice(-1, None)),
            "frequency": [timeline.clock.frequency],
            "period": [timeline.clock.period],
            "gaps": [len(gaps(trial))],
        }
    )

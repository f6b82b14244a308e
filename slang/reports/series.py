from __future__ import annotations

import numpy as np

from slang.blocks import Grid, Shown, Text
from slang.data.table import Table
from slang.plan.study import Trial
from slang.reports import Report
from slang.results.result import Result
from slang.series.trials import gaps


@Report(targets=("series",), example='data("airpassengers")\npassengers ~ month | snaive | series')
def series(result: Result) -> Shown:
    """A row for each series: its span, frequency, season and gaps, or why it was left out."""
    study = result.study
    left_out = [
        Table.from_rows([{"task": name, "left_out": cause}]) for name, cause in study.left_out.items()
    ]
    table = Table.concat([*map(_described, study.trials), *left_out]).named("series")
    table = table if len(table) > 1 else table.without("task")
    left_out_first = table.take(np.roll(np.arange(len(table)), len(left_out)))
    return Shown((table,), (Text("Series", "heading"), Grid(left_out_first, most=20)))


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

"""The `forecast` report continues a series past its end."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError
from slang.core.jobs import Ref
from slang.core.notes import note
from slang.core.params import Number, Value, Whole
from slang.data.table import Table, number_label
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.engine.results.scheduler import Needs
from slang.models.forecasting.forecaster import MOST_STEPS
from slang.models.forecasting.future import plan_forecasts
from slang.reports._futures import Futures, NewData
from slang.reports.blocks import Axis, Block, Chart, Grid, Layer, Shown, Text
from slang.reports.report import Report
from slang.syntax.deparse import deparse
from slang.tasks.prediction import Prediction
from slang.tasks.series.task import ticks_of, timeline_of

IN_FULL = 8
SERIES_DRAWN = 4
PAST_SHOWN = 100


def _percentages(level: tuple[float, ...]) -> tuple[float, ...]:
    # As in R, levels that are all below 1 are shares.
    percent = 100 if max(level, default=0) < 1 else 1
    return tuple(sorted({round(percent * each, 10) for each in level if each}))


def _check(result: StudyResult, h: int | None, level: tuple[float, ...], newdata: NewData) -> None:
    if (levels := _percentages(level)) and levels[0] < 1 <= max(level):
        raise SlangError("`level` mixes shares with percentages.", "Write `level=c(80, 95)`.")
    limits.check_matrix(
        "The forecasts", len(result.possible) * (h or 1), 5 + 2 * len(levels), "Use a smaller `h`."
    )


def _futures(result: StudyResult, h: int | None, newdata: NewData) -> dict[Entry, Table]:
    """Return each entry's future rows. Only the models that use regressors need their values."""
    future = functools.cache(Futures(result.study, h, newdata).of)
    return {
        entry: future(entry.trial, any(leaf.learner.regressors for leaf in entry.candidate.leaves()))
        for entry in result.entries
    }


def _plan(futures: dict[Entry, Table], levels: tuple[float, ...]) -> Needs:
    entries = defaultdict(list)
    refs: dict[Entry, Ref] = {}
    for entry in futures:
        entries[entry.candidate].append(entry)
    for candidate, own in entries.items():
        refs.update(
            zip(own, plan_forecasts(candidate, {each.planner: futures[each] for each in own}, levels))
        )
    return [(entry, [refs[entry]]) for entry in futures]


def _needs(result: StudyResult, h: int | None, level: tuple[float, ...], newdata: NewData) -> Needs:
    return _plan(_futures(result, h, newdata), _percentages(level))


def _table(entry: Entry, future: Table, prediction: Prediction) -> Table:
    timeline, step = timeline_of(entry.task), np.arange(1, len(future) + 1)
    last = ticks_of(entry.task, entry.trial.final)[-1]
    times = timeline.clock.written(last + step) if timeline.clock.quarters else future[timeline.name]
    return Table.of({"step": step, "time": times, "predicted": prediction.values} | prediction.extra)


@Report(
    check=_check,
    needs=_needs,
    targets=("series",),
    params={
        "h": Whole(
            "Steps ahead; if absent, two seasons, or 10 without a season.", None, low=1, high=MOST_STEPS
        ),
        "level": Number("The intervals, in percent; 0 for none.", (80.0, 95.0), low=0, below=100, many=True),
        "newdata": Value(
            "The regressors' future values. Without `h`, it forecasts to their end.", None, kind="rows"
        ),
    },
    example='data("airpassengers")\npassengers ~ month | snaive | forecast(12, level=c(80, 95))',
)
def forecast(result: StudyResult, h: int | None, level: tuple[float, ...], newdata: NewData) -> Shown:
    """The fitted model's forecasts for the times after the series, with intervals and a fan chart."""
    levels, futures = _percentages(level), _futures(result, h, newdata)
    made = result.values(_plan(futures, levels))
    tables = {entry: _table(entry, futures[entry], prediction) for entry, prediction in made.items()}
    for entry in (each for each in made if any(np.isnan(bound[-1]) for bound in made[each].extra.values())):
        note("The series is too short to give past errors, so there are no intervals for", [entry.name])
    tidy, tasks = result.tidy("forecast", tables), result.by_task()
    lasts = [task[-1] for task in tasks[:SERIES_DRAWN] if task[-1] in tables]
    crowded = len(tables) > IN_FULL and len(tasks) > 1
    blocks: list[Block] = _overview(result, tables) if crowded else []
    if crowded and len(tasks) > SERIES_DRAWN:
        blocks += [Grid(tidy, most=6), *(_fan(result, each, tables[each], levels, True) for each in lasts)]
    else:
        for entry in lasts if crowded else tables:
            blocks += [Text(f"Forecast of {entry.name}", "heading"), Grid(tables[entry], most=24)]
            blocks.append(_fan(result, entry, tables[entry], levels, len(tables) > 2 and entry not in lasts))
    return Shown((tidy,), tuple(blocks))


def _overview(result: StudyResult, tables: dict[Entry, Table]) -> list[Block]:
    rows, count = [], len(result.by_task())
    for label, asked in Counter(entry.label for entry in result.entries).items():
        ends = [table["predicted"].values[[0, -1]] for entry, table in tables.items() if entry.label == label]
        first, last = np.mean(ends, axis=0) if ends else (None, None)
        counts = {"model": label, "series": len(ends), "failed": asked - len(ends)}
        rows.append(counts | {"mean first step": first, "mean last step": last})
    return [
        Text(f"Forecasts of {count:,} series", "heading"),
        Grid(Table.from_rows(rows)),
        Text('`forecast(fit) |> write("forecasts.csv")` saves every row.', "aside"),
    ]


def _fan(
    result: StudyResult, entry: Entry, table: Table, levels: tuple[float, ...], page_only: bool
) -> Chart:
    task, timeline = entry.task, timeline_of(entry.task)
    assert task.response
    shown = slice(-max(PAST_SHOWN, 3 * len(table)), None)
    ticks, actual = ticks_of(task, entry.trial.final)[shown], task.actual(entry.trial.final)[shown]
    past = timeline.clock.times(ticks).wall_clock()
    future = timeline.clock.times(ticks[-1] + table["step"].values).wall_clock().values
    bands = [
        Layer("band", future, table[f"low_{level}"].values, f"{level}%", y2=table[f"high_{level}"].values)
        for level in map(number_label, reversed(levels))
        if not table[f"low_{level}"].missing.any()
    ]
    lines = [
        Layer("line", past.values, actual, "actual"),
        Layer("line" if len(table) > 1 else "points", future, table["predicted"].values, entry.label),
    ]
    target = deparse(task.response.expression)
    x = Axis(timeline.name, "date" if past.kind == "date" else "linear")
    return Chart(f"Fan chart of {entry.name}", x, Axis(target), (*bands, *lines), page_only=page_only)

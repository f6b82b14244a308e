from __future__ import annotations

import numpy as np

from slang import limits
from slang.blocks import Axis, Block, Chart, Grid, Layer, Shown, Text
from slang.data.table import Table, number_label
from slang.errors import SlangError, counted
from slang.params import Number, Whole
from slang.plan.task import Ref
from slang.reports import Report
from slang.results.result import Entry, Result
from slang.series.future import plan_forecast
from slang.series.models import MOST_STEPS
from slang.series.timeline import USUAL_HORIZON
from slang.syntax.deparse import deparse

IN_FULL = 8
CHARTS_OF_MANY = 4
PAST_SHOWN = 100


@Report(
    targets=("series",),
    params={
        "h": Whole(
            "Steps ahead; if absent, two seasons, or 10 without a season.", None, low=1, high=MOST_STEPS
        ),
        "level": Number("The intervals, in percent; 0 for none.", (80.0, 95.0), low=0, below=100, many=True),
    },
    example='data("airpassengers")\npassengers ~ month | snaive | forecast(12, level=c(80, 95))',
)
def forecast(result: Result, h: int | None, level: tuple[float, ...]) -> Shown:
    """The fitted model's forecasts for the times after the series, with intervals and a fan chart."""
    # As in R, levels that are all below 1 are shares.
    percent = 100 if max(level, default=0) < 1 else 1
    levels = tuple(sorted({round(percent * each, 10) for each in level if each}))
    if levels and levels[0] < 1 <= max(level):
        raise SlangError("`level` mixes shares with percentages.", "Write `level=c(80, 95)`.")
    limits.check_matrix(
        "The forecasts", len(result.possible) * (h or 1), 5 + 2 * len(levels), "Use a smaller `h`."
    )

    def plan(entry: Entry) -> Ref:
        period = entry.problem.timeline.clock.period
        steps = h or (2 * period if period > 1 else USUAL_HORIZON)
        return plan_forecast(entry.planner, entry.candidate, entry.trial.final, steps, levels)

    tables = result.values(plan)
    tidy = result.tidy("forecast", tables)
    if len(tables) > IN_FULL and len(result.by_task()) > 1:
        return Shown((tidy,), _of_many(result, tables, tidy, levels))
    blocks: list[Block] = []
    for entry, table in tables.items():
        crowded = len(tables) > 2 and entry.label != list(tables)[-1].label
        blocks += [Text(f"Forecast of {result.name(entry)}", "heading"), Grid(table, most=24)]
        blocks.append(_fan(result, entry, table, levels, page_only=crowded))
    return Shown((tidy,), tuple(blocks))


def _of_many(
    result: Result, tables: dict[Entry, Table], tidy: Table, levels: tuple[float, ...]
) -> tuple[Block, ...]:
    rows = []
    for label in dict.fromkeys(entry.label for entry in result.entries):
        made = [table["predicted"].values for entry, table in tables.items() if entry.label == label]
        failed = sum(entry.label == label for entry in result.entries) - len(made)
        ends = np.mean([values[[0, -1]] for values in made], axis=0) if made else (None, None)
        rows.append(
            {
                "model": label,
                "series": len(made),
                "failed": failed,
                "mean first step": ends[0],
                "mean last step": ends[1],
            }
        )
    drawn = [each for each in result.by_task()[:CHARTS_OF_MANY] if each[-1] in tables]
    return (
        Text(f"Forecasts of {counted(len(result.by_task()), 'series', 'series')}", "heading"),
        Grid(Table.from_rows(rows)),
        Grid(tidy, most=6),
        Text('`forecast(fit) |> write("forecasts.csv")` saves every row.', "aside"),
        *(_fan(result, task[-1], tables[task[-1]], levels, page_only=True) for task in drawn),
    )


def _fan(result: Result, entry: Entry, table: Table, levels: tuple[float, ...], page_only: bool) -> Chart:
    problem, timeline = entry.problem, entry.problem.timeline
    assert problem.response
    shown = slice(-max(PAST_SHOWN, 3 * len(table)), None)
    ticks, actual = timeline.ticks(entry.trial.final)[shown], problem.actual(entry.trial.final)[shown]
    past, future = timeline.clock.times(ticks), timeline.clock.times(ticks[-1] + table["step"].values).values
    bands = [
        Layer("band", future, table[f"low_{level}"].values, f"{level}%", y2=table[f"high_{level}"].values)
        for level in map(number_label, reversed(levels))
        if not table[f"low_{level}"].missing.any()
    ]
    lines = [
        Layer("line", past.values, actual, "actual"),
        Layer("line" if len(table) > 1 else "points", future, table["predicted"].values, entry.label),
    ]
    target = deparse(problem.response.expression)
    x = Axis(timeline.name, "date" if past.kind == "date" else "linear")
    return Chart(f"{target} by {result.name(entry)}", x, Axis(target), (*bands, *lines), page_only=page_only)

"""This module puts each of a study's series on its timeline, and leaves out those that cannot be forecast."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from slang.core.declaration import Use
from slang.core.errors import SlangError, located
from slang.core.notes import note
from slang.data.expressions.functions import Context
from slang.data.rows import Rows
from slang.data.table import Array, Column, Table
from slang.syntax import tree
from slang.tasks.schemes import SCHEMES
from slang.tasks.series import gaps
from slang.tasks.series.clock import Clock
from slang.tasks.series.spacing import clock_of
from slang.tasks.series.spelling import Spelling, in_quarters
from slang.tasks.series.task import SeriesTask, timeline_of
from slang.tasks.series.timeline import Timeline, time_name
from slang.tasks.task import Trial

CAUSES_NOTED = 5
Made = TypeVar("Made")


def series_trials(
    tasks: Sequence[SeriesTask], scheme: Use | None, steps: Mapping[str, Use], table: Table
) -> tuple[list[Trial], dict[str, str]]:
    """Return the trials, and the reason for each series that has none. It is an error if all lack one."""
    errors: dict[str, SlangError] = {}

    def each(make: Callable[[SeriesTask], Made], tasks: Sequence[SeriesTask]) -> list[Made]:
        made = []
        for task in tasks:
            try:
                made.append(make(task))
            except SlangError as error:
                errors[task.name] = error
        if not made:
            name, first = next(iter(errors.items()))
            raise SlangError(
                f"For `{name}`: {first.message}" if name else first.message, first.hint, first.span
            )
        return made

    def trial(task: SeriesTask) -> Trial:
        rows = Rows.all(task.table)
        with located(scheme.span if scheme else None):
            return Trial(replace(task, unlabelled=None), task.split(scheme or rolling, rows), rows)

    rolling, meaning = SCHEMES["rolling"].use(), steps["gaps"].params["mean"] if "gaps" in steps else None
    tasks = each(_in_order, tasks)
    calendar = _Calendar(tasks, table, meaning)
    tasks = each(calendar.on_timeline, tasks)
    _check_holidays(tasks)
    if meaning == "zero":
        tasks = each(lambda task: gaps.with_zeros(task, calendar.all_times.take(slice(-1, None))), tasks)
    else:
        if meaning is None:
            gaps.check_not_zeros(tasks)
        tasks = each(lambda task: _dense(task, meaning), tasks)
    trials = each(trial, tasks)
    left_out = {name: error.message for name, error in errors.items()}
    _note_left_out(left_out)
    gaps.note_gaps([task for task in tasks if task.name not in left_out])
    return trials, left_out


def _in_order(task: SeriesTask) -> SeriesTask:
    """Sort a series by time. A row that lacks a regressor goes with those that lack the target."""
    name, unlabelled = time_name(task.predictors), task.unlabelled
    times = task.table[name].values
    if (lacking := _lacks_regressor(task)).any():
        times, blank = np.where(lacking, np.nan, times), task.table.take(lacking)
        unlabelled = blank if unlabelled is None else Table.concat([unlabelled, blank])
    order = np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]
    table = task.table.take(order)
    if len(repeats := np.flatnonzero(np.diff(times[order]) == 0)):
        raise SlangError(
            f"The time `{table[name].take(repeats[:1]).tolist()[0]}` comes more than once in `{name}`.",
            "If the table holds several series, name what tells them apart with `by`: "
            "`sales ~ month | by(store) | ets`.",
        )
    sources = order if task.source_rows is None else task.source_rows[order]
    return replace(task, table=table, source_rows=sources, unlabelled=unlabelled, time=name)


def _lacks_regressor(task: SeriesTask) -> Array:
    lacking = np.zeros(len(task.table), bool)
    if len(task.predictors.expressions) > 1 and len(task.table):
        columns, _ = task.predictors.columns(task.table, Context(whole_table=False))
        for variable, column in zip(task.predictors.layout.variables[1:], columns[1:]):
            if column.missing.any():
                note("No model sees the rows where these regressors are missing", [variable.name])
                lacking |= column.missing
    return lacking


class _Calendar:
    """This finds the timelines of a study's series. `meaning` is what any `gaps` step says."""

    def __init__(self, tasks: Sequence[SeriesTask], table: Table, meaning: str | None) -> None:
        self.tasks, self.meaning = tasks, meaning
        predictors = tasks[0].predictors
        self.name = time_name(predictors)
        written = table[self.name]
        self.spelling, self.quarters = Spelling.of(written), in_quarters(written)
        # New rows are read as the table wrote its times.
        types = predictors.types.with_columns({self.name: Column(np.empty(0), written.kind)})
        self.predictors = replace(predictors, types=types)
        self._timelines: dict[bytes, Timeline] = {}

    @cached_property
    def all_times(self) -> Column:
        times = Column.concat([task.table[self.name] for task in self.tasks])
        return times.take(np.unique(times.values, return_index=True)[1])

    @cached_property
    def shared(self) -> Clock | None:
        """The clock of all the series together, which a sparse one may not show by itself."""
        return clock_of(self.all_times, bool(self.meaning)) if len(self.all_times) > 1 else None

    def on_timeline(self, task: SeriesTask) -> SeriesTask:
        times = task.table[self.name]
        if len(times) < (1 if self.meaning == "zero" else 2):
            raise SlangError("The series is too short: it needs at least two rows.")
        if (key := times.values.tobytes()) not in self._timelines:
            clock = replace(self._clock(times), quarters=self.quarters)
            self._timelines[key] = Timeline.of(self.predictors, clock, self.spelling)
        return replace(task, predictors=self._timelines[key])

    def _clock(self, times: Column) -> Clock:
        if self.meaning != "zero" and (own := clock_of(times)):
            return own
        if self.shared:
            return self.shared.from_tick(int(self.shared.ticks(times.take(slice(1)))[0]))
        raise SlangError(
            "The times are not evenly spaced.",
            "Sum or average the rows by day or month with `summarise`."
            + ("" if self.meaning else f" {gaps.HINT}"),
        )


def _dense(task: SeriesTask, meaning: str | None) -> SeriesTask:
    timeline = timeline_of(task)
    if task.ticks[-1] >= (20 if meaning else 2) * len(task.table):
        raise SlangError(
            f"Taken as {timeline.clock.frequency}, `{timeline.name}` has more gaps than values.",
            "Use evenly spaced times." + ("" if meaning else f" {gaps.HINT}"),
        )
    return task


def _check_holidays(tasks: Sequence[SeriesTask]) -> None:
    """`holiday(week)` would look at one day of each week, and so miss most holidays."""
    timeline = timeline_of(tasks[0])
    clock = timeline.clock
    if clock.unit not in ("month", "week") and not (clock.unit == "day" and clock.step > 1):
        return
    calls = (node for each in timeline.expressions for node in tree.walk(each) if isinstance(node, tree.Call))
    for call in (each for each in calls if each.name == "holiday"):
        if len(call.arguments) < 4 and "within" not in (each.name for each in call.arguments):
            raise SlangError(
                f"The times are {clock.frequency}, and `holiday` looks at a single day.",
                'Count the holidays of each period, as in `holiday(t, "US", within="week")`.',
                call.span,
            )


def _note_left_out(left_out: dict[str, str]) -> None:
    noted = list(dict.fromkeys(left_out.values()))[:CAUSES_NOTED]
    for name, cause in left_out.items():
        note(
            f"{cause} Left out" if cause in noted else "Also left out, for causes that `series` lists", [name]
        )

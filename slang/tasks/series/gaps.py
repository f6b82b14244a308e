"""This module deals with the times of a series that have no value: they are unknown, or they mean zero."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError, counted, listing
from slang.core.notes import note
from slang.data.rows import Rows
from slang.data.table import Array, Column, Table
from slang.tasks.series.task import SeriesTask, timeline_of

HINT = 'Say what a time with no row means: `y ~ day | gaps("zero") | ets`, or `gaps("unknown")`.'
# The shares of absent times from which they may mean zero, for counts that come near 0 and for any amounts.
FEW, MANY = 0.02, 0.1


def gaps(task: SeriesTask) -> Array:
    """Return the ticks that have no value."""
    ticks = task.ticks
    return ticks[:0] if len(ticks) > ticks[-1] else np.setdiff1d(np.arange(ticks[-1]), ticks, True)


def _absent(task: SeriesTask, last: int) -> Array:
    """Return the ticks up to `last` that have no row, not even one whose target is missing."""
    limits.check_matrix("The series", last, 10, "Sum or average the rows by day or month with `summarise`.")
    blank = np.empty(0) if task.unlabelled is None else timeline_of(task).ticks_of(task.unlabelled)
    return np.flatnonzero(np.isin(np.arange(last + 1), np.append(task.ticks, blank), invert=True))


def check_not_zeros(tasks: Sequence[SeriesTask]) -> None:
    """Raise an error if the table may be one that has a row only where something happened."""
    gapped = [task for task in tasks if 2 <= task.ticks[-1] + 1 - len(task.ticks) <= 1000 * len(task.ticks)]
    if not gapped or any((_amounts(task) <= 0).any() for task in tasks):
        return
    for task in gapped:
        y, times = _amounts(task), int(task.ticks[-1]) + 1
        absent, counts, low = len(_absent(task, times - 1)), not (y % 1).any(), y.min() / np.median(y)
        near_zero = counts and (y.min() == 1 or low <= 0.25)
        if absent >= max(2, times * (FEW if near_zero else MANY)) and (counts or low < 0.5):
            where = f" of `{task.name}`" if task.name else ""
            raise SlangError(
                f"{absent:,} of the {times:,} times{where} have no row and the target is never 0, "
                "so these gaps may mean zero.",
                HINT,
            )


def _amounts(task: SeriesTask) -> Array:
    """Return the target, or the one column that it is a function of."""
    assert task.response
    names = list(task.response.types.columns)
    return task.table[names[0]].values if len(names) == 1 else task.actual(Rows.all(task.table))


def with_zeros(task: SeriesTask, end: Column) -> SeriesTask:
    """Add a row of 0 for each time that has none, from the series' first row to the time `end`."""
    timeline, response = timeline_of(task), task.response
    assert response
    if not len(absent := _absent(task, int(timeline.clock.ticks(end)[0]))):
        return task
    if timeline.outside:
        raise SlangError(
            f"The times with no row have no value of {listing(timeline.outside)}.",
            "Give the table a row for every time, or use only regressors that are functions of the time.",
        )
    zeros = {name: replace(task.table[name], values=np.zeros(len(absent))) for name in response.types.columns}
    added = Table(zeros | {timeline.name: timeline.clock.times(absent)})
    if not response.known(added).all():
        raise SlangError("The target has no value at 0.", "Use `log1p` in place of `log`.")
    order = np.argsort(np.append(task.ticks, absent))
    copied = np.append(np.arange(len(task.table)), np.zeros(len(absent), np.intp))[order]
    made = {name: Column.concat([task.table[name], added[name]]).take(order) for name in added.columns}
    assert task.source_rows is not None
    sources = np.append(task.source_rows, np.full(len(absent), np.nan))[order]
    return replace(task, table=Table(task.table.take(copied).columns | made), source_rows=sources)


def note_gaps(tasks: Sequence[SeriesTask]) -> None:
    treated = "taken as unknown and never scored"
    for task in tasks:
        if len(missing := gaps(task)) and task.name:
            note(f"Gaps, which `series` counts, are {treated}, in", [task.name])
        elif len(missing):
            times = map(str, timeline_of(task).clock.written(missing).tolist())
            note(f"`{timeline_of(task).name}` has {counted(len(missing), 'gap')}, {treated}", times)

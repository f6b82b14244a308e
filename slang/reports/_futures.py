"""This module makes the rows that follow each series: their times, and the regressors' future values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import numpy as np

from slang.core.errors import SlangError, counted, listing
from slang.data.expressions.recipe import Recipe
from slang.data.groups import matching_rows
from slang.data.table import Array, Column, Table
from slang.models.forecasting.forecaster import MOST_STEPS
from slang.models.study import CompiledStudy
from slang.tasks.series.clock import Clock
from slang.tasks.series.task import ticks_of, timeline_of
from slang.tasks.series.timeline import USUAL_HORIZON
from slang.tasks.task import Task, Trial

NewData = Callable[[Table], Table] | None
HINT = "Give them in a table, with the time of each: `forecast(fit, newdata=future)`."


class Futures:
    """`Futures` gives each series its next `h` rows.

    Future values come from `newdata` or else from the study's own rows that follow the last known target.
    Rows without the columns of `by` hold for every series, and rows without a time are the next steps.
    """

    def __init__(self, study: CompiledStudy, h: int | None, newdata: NewData) -> None:
        self.study, self.h, self.is_new = study, h, newdata is not None
        task = study.trials[0].task
        self.name, self.types = timeline_of(task).name, task.types
        recipe = Recipe.of(study.table, self.types.columns)
        keys = study.table.select(study.by).take(slice(0))
        self.given = (
            newdata(Table(keys.columns | recipe.readable_types(self.types).columns))
            if newdata
            else study.table
        )

    @cached_property
    def _outside(self) -> list[str]:
        """The columns that the regressors read, less those that `mutate` made from the time alone."""
        table = self.study.table
        return [
            name
            for name in self.types.without(self.name).columns
            if list(Recipe.of(table, [name]).file_types(self.types.select([name])).columns) != [self.name]
        ]

    @cached_property
    def _rows(self) -> dict[Trial, Array]:
        """The given rows that belong to each series."""
        trials, by = self.study.trials, [name for name in self.study.by if name in self.given]
        if not by:
            return dict.fromkeys(trials, np.arange(len(self.given)))
        firsts = Table.concat([Table(trial.task.table.select(by).take(slice(1)).columns) for trial in trials])
        groups, own = matching_rows(self.given.select(by), firsts), matching_rows(firsts, firsts)
        order = np.argsort(groups, kind="stable")
        starts = np.searchsorted(groups[order], np.arange(len(firsts) + 1))
        return {trial: order[starts[group] : starts[group + 1]] for trial, group in zip(trials, own)}

    def of(self, trial: Trial, with_regressors: bool) -> Table:
        """Return a series' future rows. Its regressors are all missing unless `with_regressors`."""
        task, timeline = trial.task, timeline_of(trial.task)
        last, period = int(ticks_of(task, trial.final)[-1]), timeline.clock.period
        steps = 2 * period if period > 1 else USUAL_HORIZON
        if not self._outside and not self.is_new:
            return self._made(
                trial, _times(self.name, timeline.clock, last, self.h or min(steps, MOST_STEPS))
            )
        rows = self.given.take(self._rows[trial])
        ahead = timeline.ticks_of(rows) - last if self.name in rows else np.arange(1.0, len(rows) + 1)
        later = np.flatnonzero((ahead > 0) & (ahead <= (self.h or MOST_STEPS)))
        if self.is_new and not self.h and not len(later):
            raise SlangError(f"`newdata` has no time that follows the series{_of(task)}.", "Or give `h`.")
        times = _times(self.name, timeline.clock, last, self.h or int(ahead[later].max(initial=0)) or steps)
        if not with_regressors or not self._outside:
            blank = {name: _blank(self.types[name], len(times)) for name in timeline.outside}
            return times.with_columns(blank) if self._outside else self._made(trial, times)
        later = later[np.argsort(ahead[later], kind="stable")]
        if (np.diff(ahead[later]) == 0).any():
            hint = f"Add the columns {listing(self.study.by)}." if self.study.by else None
            raise SlangError(f"A time comes more than once in the future values{_of(task)}.", hint)
        self._check_complete(task, times, np.isin(np.arange(1, len(times) + 1), ahead[later]), self._outside)
        rows = rows.take(later)
        future = (
            self._made(trial, rows if self.name in rows else rows.with_columns(times.columns))
            if self.is_new
            else rows
        )
        for name in self._outside:
            self._check_complete(task, times, np.isfinite(future[name].values), [name])
        return times.with_columns({name: future[name] for name in timeline.outside})

    def _made(self, trial: Trial, rows: Table) -> Table:
        """Add the columns that `mutate` made."""
        if not timeline_of(trial.task).outside:
            return rows
        types = self.types.without(self.name)
        return Recipe.of(self.study.table, types.columns).apply(rows, types, "The future values")

    def _check_complete(self, task: Task, times: Table, known: Array, names: Sequence[str]) -> None:
        if not known.all():
            absent = times[self.name].take(~known).tolist()
            raise SlangError(
                f"The future values of {listing(names)} are missing{_of(task)} at "
                f"{counted(len(absent), 'time')}: {listing(map(str, absent), 4)}.",
                HINT,
            )


@lru_cache(256)
def _times(name: str, clock: Clock, last: int, steps: int) -> Table:
    return Table({name: clock.times(last + np.arange(1, steps + 1))})


def _of(task: Task) -> str:
    return f" for `{task.name}`" if task.name else ""


def _blank(like: Column, rows: int) -> Column:
    return Column(np.full(rows, np.nan), like.kind, like.levels, like.declared, like.ordered)

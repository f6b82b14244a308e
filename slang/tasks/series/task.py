"""This module defines the task of forecasting one series."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from slang.core.declaration import Use
from slang.core.errors import SlangError
from slang.data.rows import Rows
from slang.data.table import Array
from slang.tasks.schemes import SCHEMES, Resampling, Sample
from slang.tasks.schemes.holdout import latest
from slang.tasks.schemes.rolling import from_origins
from slang.tasks.series.timeline import SHORTEST, USUAL_HORIZON, Timeline
from slang.tasks.task import Task, Truth


@dataclass(frozen=True, eq=False)
class SeriesTask(Task):
    """A `SeriesTask` is a task whose rows are in time order, and whose predictors are a Timeline.

    `panel` holds all the series of a study in which some model learns from them together.
    """

    panel: Any = field(default=None, compare=False)

    @cached_property
    def ticks(self) -> Array:
        return timeline_of(self).ticks_of(self.table).astype(np.intp)

    def split(self, scheme: Use, rows: Rows, sample: Sample | None = None) -> Resampling:
        """Split by ticks and not by rows, so that a gap does not stretch the horizon."""
        timeline, name, params = timeline_of(self), scheme.declaration.name, scheme.params
        if name not in ("rolling", "holdout"):
            raise SlangError(f"`{name}` would train a forecast on its future.", "Use `rolling`.")
        if params["time"] not in (None, timeline.name):
            raise SlangError(f"The formula makes `{timeline.name}` the time column.", "Leave `time` out.")
        sample = Sample(rows.table, rows.index, None, None, False)
        ticks = self.ticks[sample.index] - self.ticks[sample.index[0]]
        if name == "holdout":
            if params["test"] is not None or params["group"]:
                hint = "Put all the rows in one table, and use `holdout(0.2)` or `rolling`."
                raise SlangError("A forecast is scored on its latest times, with no `test` or `group`.", hint)
            return latest(sample, ticks, params["share"], timeline.name)
        period, times = timeline.clock.period, int(ticks[-1]) + 1
        wanted = max(2 * period + 1, SHORTEST)
        longest = min(times // 5, times - wanted if times > wanted else times)
        horizon = params["horizon"] or max(1, min(period if period > 1 else USUAL_HORIZON, longest))
        given = {name: params[name] for name in ("initial", "step", "window", "gap")}
        return from_origins(sample, ticks, horizon, wanted, **given)

    def inner_split(self, rows: Rows, scheme: Use | None = None) -> Resampling:
        return self.split(scheme or SCHEMES["rolling"].use(), rows)

    def truth(self, train: Rows, test: Rows) -> Truth:
        return replace(super().truth(train, test), naive_error=self._naive_error(train))

    def _naive_error(self, train: Rows) -> float:
        """Return the mean absolute change over one season, between values that are both known."""
        ticks, period = self.ticks[train.index], timeline_of(self).clock.period
        values = np.full(ticks[-1] + 1, np.nan)
        values[ticks] = self.actual(train)
        changes = np.abs(values[period:] - values[:-period])
        changes = changes[~np.isnan(changes)]
        return float(changes.sum() / len(changes)) if len(changes) else np.nan


def timeline_of(task: Task) -> Timeline:
    assert isinstance(task.predictors, Timeline)
    return task.predictors


def ticks_of(task: Task, rows: Rows) -> Array:
    """Return the ticks of some of a task's own rows."""
    assert isinstance(task, SeriesTask)
    return task.ticks[rows.index]

"""This module defines the task of forecasting one series."""

from __future__ import annotations

from dataclasses import replace

from slang.core.declaration import Use
from slang.data.rows import Rows
from slang.tasks.schemes import SCHEMES, Resampling, Sample
from slang.tasks.series.timeline import Timeline
from slang.tasks.task import Task, Truth


class SeriesTask(Task):
    """A `SeriesTask` is a task whose rows are in time order, and whose predictors are a Timeline."""

    def split(self, scheme: Use, rows: Rows, sample: Sample | None = None) -> Resampling:
        return timeline_of(self).split(scheme.declaration, scheme.params, self.sample(rows))

    def inner_split(self, rows: Rows, scheme: Use | None = None) -> Resampling:
        return self.split(scheme or SCHEMES["rolling"].use(), rows)

    def truth(self, train: Rows, test: Rows) -> Truth:
        naive_error = timeline_of(self).naive_error(train, self.actual(train))
        return replace(super().truth(train, test), naive_error=naive_error)


def timeline_of(task: Task) -> Timeline:
    assert isinstance(task.predictors, Timeline)
    return task.predictors

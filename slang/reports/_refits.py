"""These helpers give splits and predictions to the reports that fit models again."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from slang.core.errors import SlangError
from slang.core.jobs import Failure, Ref
from slang.core.notes import note
from slang.data.rows import Rows
from slang.data.table import Array
from slang.engine.results.entry import Entry
from slang.tasks.schemes import Resampling
from slang.tasks.task import Task

MOST_SAMPLES = 10


def few_splits(entry: Entry, report: str) -> Resampling:
    """Return the first repeat of the study's splits, or new folds if it holds out single rows or none."""
    resampling = entry.trial.resampling
    if resampling is None or resampling.pooled:
        note(f"`{report}` needs several held-out rows at a time, so it uses cross-validation of its own.")
        return entry.planner.once(entry.task.inner_split, entry.trial.final)
    first = tuple(split for split in resampling.splits if split.repeat == 1)
    return replace(resampling, splits=first if len(first) > 1 else resampling.splits[:MOST_SAMPLES])


def predicted(entry: Entry, train: Rows, test: Rows) -> Ref:
    """Return a job that predicts. If the rows are too few for inner folds, only this job fails."""
    try:
        return entry.planner.predicted(entry.candidate, train, test)
    except SlangError as error:
        return entry.planner.job(Failure, error.message, error.hint, keep=True)


def unit_of_row(task: Task, rows: Rows) -> Array:
    """Number the rows from 0, giving the same number to rows that must stay together."""
    units = task.units(rows)
    return np.arange(len(rows)) if units is None else np.unique(units, return_inverse=True)[1]

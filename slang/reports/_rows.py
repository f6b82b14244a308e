"""These helpers name the training rows in the reports of unsupervised models."""

from __future__ import annotations

from functools import partial

import numpy as np

from slang.data.table import Column, Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.models.abilities import Ability
from slang.reports.report import Report

Unsupervised = partial(Report, targets=("none",))


def by_row(result: StudyResult, ability: Ability[Table]) -> dict[Entry, Table]:
    return {entry: entry.identified(table) for entry, table in result.described(ability).items()}


def row_names(entry: Entry) -> Column:
    """Return each row's identifier, or else its number in the study's table."""
    task = entry.task
    if task.identifier:
        return task.table[task.identifier]
    return Column.of(1 + (np.arange(len(task.table)) if task.source_rows is None else task.source_rows))

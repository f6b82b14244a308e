"""What the reports of unsupervised models share: tables of training rows, and the rows' names."""

from __future__ import annotations

from functools import partial

import numpy as np

from slang.data.table import Column, Table
from slang.reports import Report
from slang.results.result import Entry, Result

Unsupervised = partial(Report, targets=("none",))


def by_row(result: Result, method: str) -> dict[Entry, Table]:
    return {entry: result.identified(entry, table) for entry, table in result.described(method).items()}


def row_names(entry: Entry) -> Column:
    """Each row's identifier, or else its number in the study's table."""
    problem = entry.problem
    if problem.identifier:
        return problem.table[problem.identifier]
    return Column.of(
        1 + (np.arange(len(problem.table)) if problem.source_rows is None else problem.source_rows)
    )

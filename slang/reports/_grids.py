"""These helpers serve the reports that predict over a grid of a column's values."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from slang.core.errors import SlangError, suggest
from slang.data.rows import Rows
from slang.data.table import Column
from slang.engine.results.result import StudyResult
from slang.engine.results.scheduler import Needs
from slang.reports._views import written_name
from slang.reports.blocks import Axis
from slang.syntax import tree
from slang.tasks.task import Task


def predictor_name(result: StudyResult, node: tree.Node) -> str:
    name, known = written_name(node), result.types.columns
    if name not in known:
        raise SlangError(f"`{name}` is not among the predictors.", suggest(name, known), node.span)
    return name


def axis_of(name: str, column: Column) -> Axis:
    ticks = ("FALSE", "TRUE") if column.kind == "logical" else column.levels
    return Axis(name, "date" if column.kind == "date" else "linear", ticks)


def known_values(task: Task, train: Rows, name: str) -> Column:
    column = task.inputs(train, train)[name]
    column = column.take(np.isfinite(column.values))
    if not len(column):
        raise SlangError(f"`{name}` is missing in every training row.")
    return column


def on_fitted(result: StudyResult, function: Callable[..., Any], *arguments: Any) -> Needs:
    return result.each(
        lambda e: e.planner.job(function, e.fitted(), e.task, e.trial.final, *arguments, keep=True)
    )


def typical_value(column: Column) -> float:
    values, counts = np.unique(column.values[~column.missing], return_counts=True)
    if not len(values):
        return np.nan
    middle = np.searchsorted(np.cumsum(counts), counts.sum() / 2)
    return float(values[counts.argmax() if column.kind == "factor" else middle])

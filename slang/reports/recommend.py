"""The `recommend` report lists the items that each user is predicted to rate highest."""

from __future__ import annotations

from typing import Any

import numpy as np

from slang.core.jobs import Ref
from slang.core.params import Whole
from slang.data.rows import Rows
from slang.data.table import Array, Column, Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.engine.results.scheduler import Needs
from slang.formula.layout import Variable
from slang.models import abilities
from slang.models.pipeline import Adjusted, Predictor
from slang.reports._views import titled
from slang.reports.blocks import Grid, Shown
from slang.reports.report import Report
from slang.tasks.prediction import Prediction
from slang.tasks.task import Task

CELLS_A_BLOCK = 2_000_000


def _needs(result: StudyResult, n: int) -> Needs:
    def plan(entry: Entry) -> Ref:
        return entry.planner.job(_best_items, entry.fitted(), entry.task, entry.trial.final, n, keep=True)

    return result.each(plan, abilities.ratings)


@Report(
    params={"n": Whole("How many items to list for each user.", 5, low=1)},
    ability=abilities.ratings,
    needs=_needs,
    example='data("airquality")\nOzone ~ Month + Day | mf(k=2) | recommend(2)',
)
def recommend(result: StudyResult, n: int) -> Shown:
    """For each user, the items with the highest predicted ratings among those that they have not rated."""
    tables = result.values(_needs(result, n))
    return titled(
        result, "recommend", "Recommendations of {}", tables, lambda _, table: [Grid(table, most=20)]
    )


def _best_items(predictor: Predictor, task: Task, train: Rows, n: int) -> Table | None:
    if not (core := predictor.core) or not abilities.ratings.of(core.fit.model):
        return None
    model: Any = core.fit.model
    users, items = model.users.codes, model.items.codes
    # A held-out rating is no part of the fit, but its user has seen that item all the same.
    x = core.preparation.apply(task.inputs(Rows.all(task.table), train))
    rated = x.values[np.isin(x.values[:, 0], users) & np.isin(x.values[:, 1], items)]
    raters, seen = np.searchsorted(users, rated[:, 0]), np.searchsorted(items, rated[:, 1])
    n, block, parts = min(n, len(items)), max(CELLS_A_BLOCK // len(items), 1), []
    for start in range(0, len(users), block):
        ratings = model.ratings(users[start : start + block])
        own = (raters >= start) & (raters < start + block)
        ratings[raters[own] - start, seen[own]] = -np.inf
        best = np.sort(np.argpartition(-ratings, n - 1)[:, :n])
        best = np.take_along_axis(best, np.argsort(-np.take_along_axis(ratings, best, 1), kind="stable"), 1)
        parts.append((best, np.take_along_axis(ratings, best, 1)))
    best, ratings = map(np.concatenate, zip(*parts))
    user, rank = np.nonzero(np.isfinite(ratings))
    made = core.restored(Prediction(ratings[user, rank]))
    return Table.of(
        {
            "user": _written(x.variables[0], users[user]),
            "rank": rank + 1,
            "item": _written(x.variables[1], items[best[user, rank]]),
            "predicted": (predictor.adjusted(made) if isinstance(predictor, Adjusted) else made).values,
        }
    )


def _written(variable: Variable, codes: Array) -> Column:
    return Column.coded(codes, variable.levels) if variable.levels else Column(codes)

"""The `recommend` report lists the items that each user is predicted to rate highest."""

from __future__ import annotations

from typing import Any

import numpy as np

from slang.core.params import Whole
from slang.data.rows import Rows
from slang.data.table import Array, Column, Table
from slang.engine.results.result import StudyResult
from slang.formula.layout import Variable
from slang.models import abilities
from slang.reports._inference import Trained, computed
from slang.reports._views import titled
from slang.reports.blocks import Grid, Shown
from slang.reports.report import Report

CELLS_A_BLOCK = 2_000_000


@Report(
    params={"n": Whole("How many items to list for each user.", 5, low=1)},
    ability=abilities.ratings,
    needs=lambda result, n: result.each(lambda entry: entry.fitted(), abilities.ratings),
    example='data("airquality")\nOzone ~ Month + Day | mf(k=2) | recommend(2)',
)
def recommend(result: StudyResult, n: int) -> Shown:
    """For each user, the items with the highest predicted ratings among those that they have not rated."""
    tables = computed(result, abilities.ratings, _best_items, n)
    return titled(
        result, "recommend", "Recommendations of {}", tables, lambda _, table: [Grid(table, most=20)]
    )


def _best_items(trained: Trained, n: int) -> Table:
    model: Any = trained.pipeline.fit.model
    users, items = model.users.codes, model.items.codes
    # A held-out rating is no part of the fit, but its user has seen that item all the same.
    x = trained.pipeline.preparation.apply(trained.task.inputs(Rows.all(trained.task.table), trained.train))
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
    return Table.of(
        {
            "user": _written(x.variables[0], users[user]),
            "rank": rank + 1,
            "item": _written(x.variables[1], items[best[user, rank]]),
            "predicted": ratings[user, rank],
        }
    )


def _written(variable: Variable, codes: Array) -> Column:
    return Column.coded(codes, variable.levels) if variable.levels else Column(codes)

"""The `shift` report tells which columns of new rows differ from the training rows."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.params import Value
from slang.data.table import Array, Column, Table
from slang.engine.results.fitted import SAVE_AGAIN, FittedModels
from slang.engine.results.result import StudyResult
from slang.engine.results.tidy import keyed
from slang.engine.runner import Runner
from slang.reports.blocks import Grid, Shown, Text
from slang.reports.predict import rows_to_predict
from slang.reports.report import Report, with_table
from slang.tasks.kind import SUPERVISED

MEANING = (
    "The distance is the largest gap between the shares of old and of new rows that lie below some number, "
    "have some level, or are missing. It runs from 0 to 1, and chance alone seldom gives more than {:.2f}."
)


def _distance(old: Column, new: Column, levels: tuple[str, ...]) -> float:
    """Return the Kolmogorov-Smirnov distance of numbers, or for a factor the largest change in a share."""
    if old.kind == "factor":
        before, after = (_shares(each.as_factor(), levels) for each in (old, new))
    else:
        points = np.unique(np.append(old.values[~old.missing], new.values[~new.missing]))
        before, after = (
            np.append(np.searchsorted(np.sort(each.values), points, "right"), each.missing.sum()) / len(each)
            for each in (old, new)
        )
    return float(np.abs(before - after).max())


def _shares(column: Column, levels: tuple[str, ...]) -> Array:
    """Return the share of each level, then of all other levels, then of missing values."""
    places = np.where(
        column.missing, len(levels) + 1, np.nan_to_num(column.codes_in(levels), nan=len(levels))
    )
    return np.bincount(places.astype(np.intp), minlength=len(levels) + 2) / len(column)


def _shown(models: FittedModels, runner: Runner, rows: Table) -> Shown:
    if not len(rows):
        raise SlangError("The table has no rows to compare.")
    tables, trained_on = {}, np.inf
    for model in models.models:
        if not (model.reference and model.target):
            raise SlangError("This model holds no summary of its training rows.", SAVE_AGAIN)
        new, old = model.recipe.apply(rows, model.types, "The new rows"), model.reference.background
        if texts := [name for name, each in old.columns.items() if each.missing.all()]:
            note("Free text and columns that were nearly empty are not compared", texts)
        found = {
            name: _distance(each, new[name], model.types[name].levels or each.levels)
            for name, each in old.without(*texts).columns.items()
        }
        names = sorted(found, key=found.__getitem__, reverse=True)
        task = {name: each for name, each in model.keys.items() if name == "task"}
        table = Table.of({"column": names, "distance": [found[name] for name in names]})
        tables[task.get("task")] = keyed(task, table)
        trained_on = min(trained_on, model.target.trained_on)
    made = Table.concat(list(tables.values())).named("shift")
    # Kolmogorov's bound at 1%, and the step between two of the quantiles that a model keeps.
    chance = min(1, 1.63 * np.sqrt(1 / len(rows) + 1 / trained_on) + 0.01)
    return Shown(
        (made,), (Text("Shift from the training rows", "heading"), Grid(made), Text(MEANING.format(chance)))
    )


@Report(
    targets=SUPERVISED,
    check=rows_to_predict,
    fitted=True,
    loaded=with_table(_shown),
    params={"table": Value("The new rows.", kind="rows", aliases=("newdata",))},
    example='data("mtcars")\nfit <- mpg ~ wt + hp | lm\nshift(fit, filter(mtcars, cyl == 8))',
)
def shift(result: StudyResult, table: Callable[[Table], Table]) -> Shown:
    """How far each predictor of new rows has moved from the training rows, largest first."""
    rows = rows_to_predict(result, table)
    return _shown(result.fitted(contributions=True, target=True), result.runner, rows)

"""The `predict` report applies fitted models to new rows."""

from __future__ import annotations

from collections.abc import Callable

from slang.core.errors import SlangError
from slang.core.notes import collecting, predicting
from slang.core.params import Choice, Number, Value
from slang.data.expressions.recipe import Recipe
from slang.data.table import Table
from slang.engine.results.fitted import FittedModels
from slang.engine.results.result import StudyResult
from slang.engine.runner import Runner
from slang.models import abilities
from slang.reports.blocks import Grid, Shown, Text
from slang.reports.report import Report, require, with_table
from slang.tasks.prediction import NO_TIMES

Times = tuple[float, ...] | None


def check_interval(result: StudyResult, interval: str | None) -> None:
    if interval and not (interval == "prediction" and result.study.kind.name in ("numbers", "series")):
        require(result, "interval", abilities.intervals)


def _rows(
    result: StudyResult, table: Callable[[Table], Table], interval: str | None, level: float, times: Times
) -> Table:
    """Return the rows to predict, or raise an error if the models cannot predict them as asked."""
    check_interval(result, interval)
    if times and not result.study.kind.among(("survival",)):
        raise SlangError(NO_TIMES)
    return rows_to_predict(result, table)


def rows_to_predict(result: StudyResult, table: Callable[[Table], Table]) -> Table:
    recipe = Recipe.of(result.study.table, result.types.columns)
    rows = table(recipe.readable_types(result.types))
    with collecting():  # The fitted models make these notes, with what they learned themselves.
        recipe.apply(rows.take(slice(0)), result.types, "The rows to predict")
    return rows


def predicted(
    models: FittedModels, runner: Runner, rows: Table, interval: str | None, level: float, times: Times
) -> Shown:
    with predicting():
        made = (
            runner.call(models.predict, rows, interval, level, times or ())
            if models.models
            else Table({}, "predict")
        )
    return Shown((made,), (Text("Predictions", "heading"), Grid(made, most=20)))


@Report(
    check=_rows,
    fitted=True,
    loaded=with_table(predicted),
    params={
        "table": Value(
            "The rows to predict, read with the training columns' types.", kind="rows", aliases=("newdata",)
        ),
        "interval": Choice(
            "Add bounds: for a new row's number, or for a linear model's mean.",
            None,
            words=("confidence", "prediction"),
        ),
        "level": Number("The share that the bounds cover.", 0.95, above=0, below=1),
        "times": Number("Add the chance of surviving beyond each of these times.", None, low=0, many=True),
    },
    example='data("mtcars")\nfit <- mpg ~ wt | lm\npredict(fit, head(mtcars, 3), interval="prediction")',
)
def predict(
    result: StudyResult, table: Callable[[Table], Table], interval: str | None, level: float, times: Times
) -> Shown:
    """The fitted model's answer for every row of a table, in order."""
    rows = _rows(result, table, interval, level, times)
    return predicted(result.fitted(interval == "prediction"), result.runner, rows, interval, level, times)

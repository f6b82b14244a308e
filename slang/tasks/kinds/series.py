"""This module defines forecasting, the kind of task whose target is a series in time."""

from __future__ import annotations

from slang.core.errors import SlangError
from slang.formula.encoder import Response
from slang.syntax.deparse import deparse
from slang.tasks.kind import SCORED, Target, TaskKind
from slang.tasks.kinds.classes import holds_classes
from slang.tasks.kinds.numbers import numbers
from slang.tasks.series.formula import check_formula, is_time_alone, with_times
from slang.tasks.series.task import SeriesTask
from slang.tasks.series.trials import series_trials


@TaskKind(
    title="Forecast",
    words="forecasts",
    suggested=is_time_alone,
    order=3,
    traits=SCORED,
    task=SeriesTask,
    reads=with_times,
    check=check_formula,
    trials=series_trials,
    metrics=("rmse", "mae", "mase"),
    compared=numbers.compared,
    chart="origins",
    plots=("forecast",),
    estimator="regressor",
)
def series(target: Target) -> Response:
    """Forecasting predicts a number for a later time. It applies when a study names a forecasting model."""
    if holds_classes(target):
        written = deparse(target.compiled[0].expression)
        hint = f"For 0 and 1, write `as.numeric({written})`."
        raise SlangError(f"A forecast needs numbers, and `{written}` holds classes.", hint)
    return numbers.run(target)

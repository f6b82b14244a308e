"""The `survival` report draws survival curves, with their bands and the numbers at risk."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError
from slang.core.jobs import Ref
from slang.core.params import Choice, Number, Value
from slang.data.expressions.recipe import Recipe
from slang.data.rows import Rows
from slang.data.table import Array, Column, Table, number_label
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.engine.results.scheduler import Needs
from slang.models import abilities, fitting
from slang.models.pipeline import Predictor
from slang.models.survival.bands import BANDS, at_times, by_group, medians, with_bands
from slang.reports._views import titled
from slang.reports.blocks import Axis, Block, Chart, Grid, Layer, Shown, Text
from slang.reports.report import Report
from slang.syntax.deparse import title
from slang.tasks.kinds.survival import SurvivalResponse
from slang.tasks.risk_sets import STOP
from slang.tasks.task import Task

CURVES_DRAWN, BANDS_DRAWN, MOST_TIMES = 8, 4, 200
NewRows = Callable[[Table], Table] | None


def _new_rows(result: StudyResult, entry: Entry, newdata: NewRows) -> Table | None:
    if newdata is None:
        return None
    task = entry.task
    recipe = Recipe.of(result.study.table, task.types.columns, task.origins(entry.trial.final))
    rows = recipe.apply(newdata(recipe.readable_types(task.types)), task.types, "The rows of `newdata`")
    if not len(rows):
        raise SlangError("`newdata` has no rows.")
    hint = "For many rows, use `predict(fit, rows, times=)`."
    limits.check_matrix(
        "The curves", len(rows) * len(np.unique(task.actual(entry.trial.final)[:, STOP])), 40, hint
    )
    return rows


def _needs(result: StudyResult, newdata: NewRows, times: tuple[float, ...] | None, **params: Any) -> Needs:
    def plan(entry: Entry) -> Ref:
        given = entry.trial.final, entry.weights, _new_rows(result, entry, newdata), times
        return entry.planner.job(_curves, entry.fitted(), entry.task, *given, keep=True)

    return result.each(plan)


def _curves(
    predictor: Predictor,
    task: Task,
    train: Rows,
    weights: str | None,
    rows: Table | None,
    times: tuple[float, ...] | None,
) -> Table:
    """Return the model's own curves with their errors or, if it has none, those that it predicts."""
    if (pipeline := predictor.core) and (give := abilities.survival.of(pipeline.fit.model)):
        x = None if rows is None else pipeline.preparation.apply(rows)
        return give(fitting.training_data(pipeline, task, train, weights), x)
    stops = np.quantile(task.actual(train)[:, STOP], np.linspace(0, 1, MOST_TIMES), method="nearest")
    grid = np.union1d(stops, times or ())
    curves = predictor.predict(task.inputs(train, train) if rows is None else rows).curves
    if curves is None:
        raise SlangError("It gives no survival curves.")
    if rows is None:
        shares = task.row_weights(train) / task.row_weights(train).sum()
        labels, chances = ["mean"], np.array([shares @ curves.at(np.array([[time]])) for time in grid])
    else:
        labels, chances = [f"row {row + 1}" for row in range(len(rows))], curves.at(grid[None])
    group = Column.coded(np.repeat(np.arange(len(labels)), len(grid)), labels)
    return Table.of({"group": group, "time": np.tile(grid, len(labels)), "estimate": chances.ravel()})


@Report(
    targets=("survival",),
    fitted=True,
    needs=_needs,
    params={
        "newdata": Value("Rows to give a curve each.", None, kind="rows"),
        "times": Number("The times to tabulate; every time in the data if absent.", None, low=0, many=True),
        "level": Number("The share that the bands cover.", 0.95, above=0, below=1),
        "conf.type": Choice("The scale on which the bands are symmetric.", "log", words=BANDS),
    },
    example='data("lung")\nSurv(time, status) ~ sex | survfit | survival(times=c(180, 365))',
)
def survival(
    result: StudyResult, newdata: NewRows, times: tuple[float, ...] | None, level: float, conf_type: str
) -> Shown:
    """Survival curves. Those of `survfit` and `coxph` have bands, medians and numbers at risk.

    Without `newdata`, `survfit` has a curve for each group, `coxph` one for each stratum at a relative risk
    of 1, and any other model the mean of its curves for the training rows.
    """
    curves = {
        entry: with_bands(table, level, conf_type) if "std_error" in table else table
        for entry, table in result.values(_needs(result, newdata, times)).items()
    }
    middles = {entry: medians(table) for entry, table in curves.items() if "low" in table}
    tables = {entry: _at(table, np.unique(times)) if times else table for entry, table in curves.items()}

    def show(entry: Entry, table: Table) -> Iterator[Block]:
        groups = by_group(curves[entry])
        yield _chart(entry, groups[:CURVES_DRAWN])
        if len(groups) > CURVES_DRAWN:
            yield Text(f"The chart has the first {CURVES_DRAWN} of {len(groups):,} curves.", "aside")
        if entry in middles and newdata is None:
            yield from (Text("Numbers at risk", "heading"), Grid(_at_risk(groups[:CURVES_DRAWN])))
        if entry in middles:
            yield Text(f"Median times, with {100 * level:g}% bounds", "heading")
            yield Grid(middles[entry].without("n", "events") if newdata else middles[entry])
        if times:
            yield from (Text("Survival at the given times", "heading"), Grid(table.without("n_censor")))

    shown = titled(result, "survival", "Survival by {}", tables, show)
    return Shown((*shown.tables, *([result.tidy("medians", middles)] if middles else [])), shown.blocks)


def _at(table: Table, times: Array) -> Table:
    if "low" not in table:
        return table.take(np.isin(table["time"].values, times))
    return Table.concat([at_times(curve, times) for curve in by_group(table)])


def _name(curve: Table) -> str:
    return curve["group"].levels[int(curve["group"].values[0])]


def _chart(entry: Entry, curves: list[Table]) -> Chart:
    def steps(curve: Table, name: str) -> Array:
        return np.append(1, curve[name].values).repeat(2)[:-1]

    bands, lines = [], []
    for curve in curves:
        name, times = _name(curve), curve["time"].values
        x = np.append(0, times.repeat(2))
        lines.append(Layer("line", x, steps(curve, "estimate"), name))
        if "low" in curve and len(curves) <= BANDS_DRAWN:
            low, high = steps(curve, "low"), steps(curve, "high")
            known = ~np.isnan(low + high)
            bands.append(Layer("band", x[known], low[known], name, y2=high[known]))
    assert isinstance(entry.task.response, SurvivalResponse)
    axes = Axis(title(entry.task.response.stop.expression)), Axis("survival")
    return Chart("Survival curves", *axes, (*bands, *lines))


def _at_risk(curves: list[Table]) -> Table:
    """Return each curve's number at risk at a few round times."""
    last = max(curve["time"].values[-1] for curve in curves) or 1.0
    sizes = 10.0 ** np.floor(np.log10(last / 6)) * np.array([1, 2, 5, 10])
    step = sizes[sizes >= last / 6][0]
    times = step * np.arange(last // step + 1)
    counts = np.array([at_times(curve, times)["n_risk"].values for curve in curves])
    return Table.of({"group": list(map(_name, curves))} | dict(zip(map(number_label, times), counts.T)))

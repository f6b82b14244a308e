"""These reports show what a fitted model predicts as one or two of its columns change."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.parallel import checkpoint
from slang.core.params import Quoted, Whole
from slang.data.rows import Rows
from slang.data.table import Array, Column, Table, free_name
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.engine.results.scheduler import Needs
from slang.models.pipeline import Predictor
from slang.reports._grids import axis_of, known_values, on_fitted, predictor_name, typical_value
from slang.reports._views import MODELS_OVERLAID, each_model, each_task, of_task, target_name, written_name
from slang.reports.blocks import Axis, Block, Chart, Grid, Layer, Shown, Text
from slang.reports.report import Report, require_lone_rows
from slang.syntax import tree
from slang.tasks.prediction import Prediction, prediction_columns
from slang.tasks.task import Task

ROWS_AVERAGED = 1000
MOST_LEVELS = 50


def _partial_needs(result: StudyResult, x: tree.Node, points: int) -> Needs:
    return on_fitted(result, _dependence, written_name(x), points)


def _check_partial(result: StudyResult, x: tree.Node, points: int) -> None:
    require_lone_rows(result, "partial")
    predictor_name(result, x)


@Report(
    check=_check_partial,
    needs=_partial_needs,
    targets=("classes", "numbers"),
    fitted=True,
    params={
        "x": Quoted("The column to vary."),
        "points": Whole("At most how many of its values to try.", 30, low=4, high=1000),
    },
    example='data("mtcars")\nmpg ~ . | lm; rf(ntree=100) | partial(wt)',
)
def partial(result: StudyResult, x: tree.Node, points: int) -> Shown:
    """Partial dependence: the fitted model's mean prediction when every row is given one value of `x`."""
    name = written_name(x)
    found: dict[Entry, tuple[Column, Array]] = result.values(_partial_needs(result, x, points))
    tables = {}
    for entry, (grid, means) in found.items():
        classes, (at, which) = _followed(entry.task), np.indices(means.shape).reshape(2, -1)
        rest = ({"class": Column.coded(which, classes)} if classes else {}) | {"predicted": means.ravel()}
        tables[entry] = Table.of({free_name(name, rest): grid.take(at)} | rest)

    def show(task: list[Entry]) -> list[Block]:
        title = Text(f"Partial dependence on {name}{of_task(task[0])}", "heading")
        classes, grid = _followed(task[0].task), found[task[0]][0]
        if len(classes) > 1:
            lines = {entry: dict(zip(classes, found[entry][1].T)) for entry in task}
            return [
                title,
                *each_model(
                    task,
                    lambda e: _lines(f"Mean probabilities by {e.label}", name, grid, "probability", lines[e]),
                ),
            ]
        what = f"probability of {classes[0]}" if classes else f"predicted {target_name(task[0])}"
        return [title, *_lines(f"Mean {what}", name, grid, what, {e.label: found[e][1][:, 0] for e in task})]

    return Shown((result.tidy("partial", tables),), each_task(found, show))


def _followed(task: Task) -> tuple[str, ...]:
    return (task.classes[task.positive],) if len(task.classes) == 2 else task.classes


def _dependence(
    predictor: Predictor, task: Task, train: Rows, name: str, points: int
) -> tuple[Column, Array]:
    """Return the values tried, and for each a row of mean predictions."""
    column = known_values(task, train, name)
    values, counts = np.unique(column.values, return_counts=True)
    if len(values) > points and column.kind == "factor":
        note(f"`partial` tries the {points} most common levels of `{name}`.")
        values = np.sort(values[np.argsort(-counts, kind="stable")[:points]])
    elif len(values) > points:
        # Half where the values are dense, and half at even steps, so that no gap is crossed by one line.
        dense = np.quantile(values, np.linspace(0, 1, points // 2 + 2)[1:-1], method="nearest")
        even = np.linspace(values[0], values[-1], points - points // 2)
        values = np.union1d(dense, even.round() if (values == values.round()).all() else even)
    counted = train.index[task.row_weights(train) > 0]
    sample = Rows(train.table, task.rng("partial").permutation(counted)[:ROWS_AVERAGED])
    rows, weights, means = task.inputs(sample, train), task.row_weights(sample), []
    for value in values:
        checkpoint()
        given = rows.with_columns({name: replace(column, values=np.full(len(sample), value))})
        means.append(np.atleast_1d(np.average(predictor.predict(given).values, axis=0, weights=weights)))
    kept = [task.positive] if len(task.classes) == 2 else slice(None)
    return replace(column, values=values), np.array(means)[:, kept]


def _lines(title: str, name: str, grid: Column, what: str, lines: dict[str, Array]) -> list[Block]:
    drawn = dict(list(lines.items())[:MODELS_OVERLAID])
    title += f", the first {len(drawn)} of {len(lines):,}" if len(drawn) < len(lines) else ""
    if grid.kind in ("number", "date"):
        layers = tuple(Layer("line", grid.values, means, series) for series, means in drawn.items())
        return [Chart(title, axis_of(name, grid), Axis(what), layers)]
    levels, places = tuple(grid.as_factor().tolist()), np.arange(len(grid))
    layers = tuple(Layer("points", places, means, series) for series, means in drawn.items())
    chart = Chart(title, Axis(name, ticks=levels), Axis(what), layers, flipped=True, page_only=True)
    return [Text(title, "aside"), Grid(Table.of({free_name(name, drawn): grid} | drawn)), chart]


def _check_boundary(result: StudyResult, x: tree.Node, y: tree.Node, points: int) -> None:
    require_lone_rows(result, "boundary")
    names, types = (predictor_name(result, x), predictor_name(result, y)), result.types
    for node, name in zip((x, y), names):
        if len(types[name].levels) > MOST_LEVELS:
            raise SlangError(f"`{name}` has over {MOST_LEVELS} levels.", f"See `partial({name})`.", node.span)
    if names[0] == names[1]:
        raise SlangError("`boundary` needs two different columns.", span=y.span)


def _boundary_needs(result: StudyResult, x: tree.Node, y: tree.Node, points: int) -> Needs:
    return on_fitted(result, _plane, (written_name(x), written_name(y)), points)


@Report(
    check=_check_boundary,
    needs=_boundary_needs,
    targets=("classes",),
    fitted=True,
    params={
        "x": Quoted("The column that runs across."),
        "y": Quoted("The column that runs up."),
        "points": Whole(
            "How many values of each to try. Of a factor, every level is tried.", 80, low=2, high=500
        ),
    },
    example='data("iris")\nSpecies ~ Petal.Length + Petal.Width | lda | boundary(Petal.Length, Petal.Width)',
)
def boundary(result: StudyResult, x: tree.Node, y: tree.Node, points: int) -> Shown:
    """The fitted model's class over a plane of two columns, with the others at their median or mode."""
    names, types = (written_name(x), written_name(y)), result.types
    found: dict[Entry, tuple[Table, Prediction]] = result.values(_boundary_needs(result, x, y, points))
    tables = {}
    for entry, (plane, prediction) in found.items():
        made = prediction_columns(prediction, entry.task.classes)
        tables[entry] = Table({free_name(name, made): plane[name] for name in names} | made)

    def show(entry: Entry) -> list[Block]:
        (plane, prediction), task, train = found[entry], entry.task, entry.trial.final
        rows, actual = task.inputs(train, train), task.actual(train)
        layers = (
            *_by_class("regions", plane.select(names), prediction.predicted, task.classes),
            *_by_class("points", rows.select(names), actual, task.classes),
        )
        title = "Predicted class, under the training rows"
        held = Text("The other predictors are held at their median or most common value.", "aside")
        chart = Chart(title, axis_of(names[0], plane[names[0]]), axis_of(names[1], plane[names[1]]), layers)
        return [
            Text(f"Decision regions of {entry.name}", "heading"),
            chart,
            *([held] if len(types.columns) > 2 else []),
        ]

    return Shown((result.tidy("boundary", tables),), each_model(found, show))


def _by_class(
    mark: Literal["regions", "points"], xy: Table, codes: Array, classes: tuple[str, ...]
) -> list[Layer]:
    x, y = (column.values for column in xy.columns.values())
    return [Layer(mark, x[codes == code], y[codes == code], classes[code]) for code in np.unique(codes)]


def _plane(
    predictor: Predictor, task: Task, train: Rows, names: tuple[str, str], points: int
) -> tuple[Table, Prediction]:
    columns = [known_values(task, train, name) for name in names]
    grids = np.meshgrid(*(_steps(column, points) for column in columns))
    plane = Table(
        {name: replace(column, values=grid.ravel()) for name, column, grid in zip(names, columns, grids)}
    )
    rest = task.inputs(train, train).without(*names).columns
    typical = {
        name: replace(column, values=np.full(len(plane), typical_value(column)))
        for name, column in rest.items()
    }
    return plane, predictor.predict(plane.with_columns(typical))


def _steps(column: Column, points: int) -> Array:
    if column.kind in ("factor", "logical"):
        return np.unique(column.values)
    low, high = column.values.min(), column.values.max()
    margin = 0.03 * (high - low) or 0.5
    # A column that is never negative may be under a log or a root.
    return np.linspace(low if 0 <= low <= margin else low - margin, high + margin, points)

"""The `fitplot` report draws the training rows with the fitted line and its band."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from slang.core.errors import SlangError, listing
from slang.core.params import Number, Quoted
from slang.data.rows import Rows
from slang.data.table import Array, Column, Table, free_name
from slang.engine.results.entry import Entry
from slang.engine.results.fitted import FittedModel
from slang.engine.results.result import StudyResult
from slang.engine.results.scheduler import Needs
from slang.models.pipeline import Predictor
from slang.reports._grids import axis_of, known_values, on_fitted, predictor_name, typical_value
from slang.reports._views import each_model, target_name
from slang.reports.blocks import Axis, Block, Chart, Layer, Shown
from slang.reports.report import Report
from slang.syntax.tree import Node
from slang.tasks.task import Task

POINTS = 100
MOST_LINES = 9


def _numeric(result: StudyResult) -> list[str]:
    return [name for name, column in result.types.columns.items() if column.kind in ("number", "date")]


def has_one_line(result: StudyResult) -> bool:
    """Tell whether a study regresses on a single column of numbers."""
    return result.study.kind.name == "numbers" and len(_numeric(result)) == len(result.types.columns) == 1


def _columns(
    result: StudyResult, x: Node | None, color: Node | None, **others: float
) -> tuple[str, str | None]:
    """Return the names of the column that runs across and of the one that tells the lines apart."""
    if any(len(trial.task.classes) > 2 for trial in result.study.trials):
        raise SlangError("`fitplot` is for numbers or two classes.", "See `partial` or `boundary`.")
    group = predictor_name(result, color) if color else None
    numeric = [name for name in _numeric(result) if name != group]
    name = predictor_name(result, x) if x else next(iter(numeric), None)
    if name is None or name not in numeric:
        hint = f"Choose from {listing(numeric)}." if numeric else "For a factor, see `partial`."
        raise SlangError("`fitplot` needs a predictor of numbers to run across.", hint)
    return name, group


def _needs(result: StudyResult, x: Node | None, color: Node | None, level: float) -> Needs:
    return on_fitted(result, _line, *_columns(result, x, color), level)


def _line(predictor: Predictor, task: Task, train: Rows, name: str, group: str | None, level: float) -> Table:
    """Return the columns `x`, `group`, `predicted` and any bounds. Each line spans the rows of its group."""
    rows, across = task.inputs(train, train), known_values(task, train, name)
    codes = rows[group].values if group else np.zeros(len(rows))
    known = np.isfinite(rows[name].values + codes)
    if len(kinds := np.unique(codes[known])) > MOST_LINES:
        raise SlangError(f"`color` takes a predictor with at most {MOST_LINES} values.")
    seen = [np.unique(rows[name].values[known & (codes == code)]) for code in kinds]
    # A column with few values may be under `factor`, which knows none between them.
    steps = [each if len(each) <= MOST_LINES else np.linspace(each[0], each[-1], POINTS) for each in seen]
    varied = {name: replace(across, values=np.concatenate(steps))}
    if group:
        varied[group] = replace(rows[group], values=np.repeat(kinds, list(map(len, steps))))
    size = len(varied[name])
    grid = Table(
        {key: replace(each, values=np.full(size, typical_value(each))) for key, each in rows.columns.items()}
        | varied
    )
    made = FittedModel({}, "", task.classes, task.types, None, predictor).predict(grid, "confidence", level)
    predicted = made[f"prob_{task.classes[task.positive]}" if task.classes else "predicted"]
    bounds = {end: made[end] for end in ("low", "high") if end in made}
    return Table(dict(zip(("x", "group"), varied.values())) | {"predicted": predicted} | bounds)


@Report(
    check=_columns,
    needs=_needs,
    targets=("classes", "numbers"),
    fitted=True,
    params={
        "x": Quoted("The column that runs across; if absent, the first predictor of numbers.", None),
        "color": Quoted("A predictor that gets a line for each of its values.", None),
        "level": Number("The share that the band covers.", 0.95, above=0, below=1),
    },
    example='data("mtcars")\nmpg ~ wt * am | lm | fitplot(wt, color=am)',
)
def fitplot(result: StudyResult, x: Node | None, color: Node | None, level: float) -> Shown:
    """The training rows with the fitted line, and its confidence band if the model has one.

    The other predictors are held at their median or most common value.
    """
    name, group = _columns(result, x, color)
    lines: dict[Entry, Table] = result.values(_needs(result, x, color, level))

    def show(entry: Entry) -> list[Block]:
        line, task, train = lines[entry], entry.task, entry.trial.final
        rows, actual = task.inputs(train, train), task.actual(train)
        actual = np.where(actual == task.positive, 1.0, 0.0) if task.classes else actual
        parts = _parts(group, rows[group] if group else None)
        layers = [Layer("points", rows[name].values[at], actual[at], series) for series, at in parts.items()]
        for series, at in _parts(group, line["group"] if group else None).items():
            part = {key: column.values[at] for key, column in line.columns.items()}
            layers.append(Layer("line", part["x"], part["predicted"], series))
            if "low" in part:
                layers.append(Layer("band", part["x"], part["low"], series, y2=part["high"]))
        title = f"Fit of {entry.name}" + (
            f", with its {100 * level:g}% confidence band" if "low" in line else ""
        )
        title += ". Other predictors are at typical values" if len(rows.columns) > (2 if group else 1) else ""
        what = (
            f"probability that {target_name(entry)} is {task.classes[task.positive]}"
            if task.classes
            else target_name(entry)
        )
        return [Chart(title, axis_of(name, rows[name]), Axis(what), tuple(layers))]

    def named(line: Table) -> Table:
        rest = line.without("x", "group").columns
        return Table(
            {free_name(new, rest): line[old] for old, new in (("x", name), ("group", group)) if new} | rest
        )

    tables = {entry: named(line) for entry, line in lines.items()}
    return Shown((result.tidy("fitplot", tables),), each_model(lines, show))


def _parts(name: str | None, column: Column | None) -> dict[str, Array | slice]:
    """Return the rows of each series."""
    if column is None:
        return {"": slice(None)}
    factor = column.as_factor().without_unused_levels()
    return {f"{name} = {level}": factor.values == code for code, level in enumerate(factor.levels)}

"""The `contributions` report says how much each column adds to each row's prediction."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError
from slang.core.notes import predicting
from slang.core.params import Value
from slang.data.table import Array, Column, Table, number_label
from slang.engine.results.fitted import FittedModel, FittedModels
from slang.engine.results.result import StudyResult
from slang.engine.results.tidy import keyed, with_identifier
from slang.engine.runner import Runner
from slang.models.contributions.parts import Parts
from slang.reports.blocks import Axis, Block, Chart, Grid, Layer, Shown, Text
from slang.reports.predict import rows_to_predict
from slang.reports.report import Report, require_lone_rows, with_table

BASE = "(base)"
ROWS_IN_FULL, COLUMNS_DRAWN, MODELS_DRAWN = 3, 15, 8
METHODS = {
    "exact": "They are exact.",
    "rescaled": "They are exact on each model's own scale, and were carried to this one.",
    "estimated": "They are estimated by sampling.",
}


def _shown(models: FittedModels, runner: Runner, rows: Table) -> Shown:
    if not len(rows):
        raise SlangError("There is no row to explain.")
    with predicting():
        made = [runner.call(_explained, model, rows) for model in models.models]
    table = Table.concat([table for table, _ in made]).named("contributions")
    return Shown((table,), tuple(block for _, blocks in made[:MODELS_DRAWN] for block in blocks))


def _check(result: StudyResult, table: Callable[[Table], Table]) -> None:
    require_lone_rows(result, "contributions")
    rows_to_predict(result, table)


@Report(
    targets=("classes", "numbers"),
    check=_check,
    fitted=True,
    loaded=with_table(_shown),
    params={"table": Value("The rows to explain.", kind="rows", aliases=("newdata",))},
    example='data("mtcars")\nfit <- mpg ~ wt + hp + cyl | rpart\ncontributions(fit, head(mtcars, 1))',
)
def contributions(result: StudyResult, table: Callable[[Table], Table]) -> Shown:
    """How much each column adds to each row's prediction, as Shapley values. They sum to it with `(base)`."""
    return _shown(result.fitted(contributions=True), result.runner, rows_to_predict(result, table))


def _explained(model: FittedModel, rows: Table) -> tuple[Table, list[Block]]:
    core = model.predictor.core
    if model.reference is None or (core and core.fit.model.carried):
        hint = "They are for models of classes or numbers. If an older slang saved it, fit and save it again."
        raise SlangError("This model gives no contributions.", hint)
    cells = (len(model.types.columns) + 1) * max(len(model.classes), 1)
    limits.check_matrix("The contributions", len(rows) * cells, 5, "Explain fewer rows.")
    rows = model.recipe.apply(rows, model.types, "The rows to explain")
    parts, classes = model.reference.parts(model.predictor, rows), model.classes
    if len(classes) == 2:
        positive = model.reference.positive
        parts, classes = _for_class(parts, positive), (classes[positive],)
    cells_of = {name: _texts(rows[name]) for name in parts.names}
    table = _table(parts, classes, cells_of)
    if model.identifier and model.identifier in rows:
        index = table["row"].values.astype(np.intp) - 1
        table = with_identifier(table, model.identifier, rows[model.identifier].take(index))
    name = " for ".join(reversed(model.keys.values()))
    blocks = _overall(parts, rows, name) if len(rows) > ROWS_IN_FULL else []
    for row in range(len(rows) if len(rows) <= ROWS_IN_FULL else 0):
        blocks += _of_row(parts, row, classes, cells_of, name)
    scale = f"on the {parts.link} scale" if parts.link else "in the prediction's units"
    return keyed(model.keys, table), [
        *blocks,
        Text(f"Shapley values {scale}. {METHODS[parts.method]}", "aside"),
    ]


def _for_class(parts: Parts, positive: int) -> Parts:
    """Keep the positive class's output. Two scores on a link scale count by their difference."""
    if len(parts.base) == 1:
        return parts
    weights = np.where(np.arange(2) == positive, 1.0, -1.0 if parts.link else 0.0)[:, None]
    return replace(parts, base=parts.base @ weights, values=parts.values @ weights)


def _texts(column: Column) -> list[str | None]:
    cells = column.tolist() if column.kind == "number" else column.as_factor().tolist()
    return [
        each if each is None or isinstance(each, str) else number_label(round(each, 10)) for each in cells
    ]


def _table(parts: Parts, classes: tuple[str, ...], cells: dict[str, list[str | None]]) -> Table:
    bases = np.broadcast_to(parts.base, (len(parts.values), 1, len(parts.base)))
    values = np.concatenate([bases, parts.values], axis=1).transpose(0, 2, 1)
    row, output, variable = np.indices(values.shape).reshape(3, -1)
    given = np.array([[None] * len(values), *cells.values()], object)[variable, row]
    columns = {"row": row + 1} | ({"class": Column.coded(output, classes)} if classes else {})
    named = Column.coded(variable, (BASE, *parts.names))
    return Table.of(columns | {"variable": named, "value": given, "contribution": values.ravel()})


def _of_row(
    parts: Parts, row: int, classes: tuple[str, ...], cells: dict[str, list[str | None]], name: str
) -> list[Block]:
    """Draw the way from the base to the prediction. Of many classes it draws the likeliest."""
    totals = parts.base + parts.values[row].sum(axis=0)
    output = int(totals.argmax())
    order = np.argsort(-np.abs(parts.values[row, :, output]), kind="stable")
    steps = parts.values[row, order, output]
    labels = [f"{parts.names[at]} = {(cells[parts.names[at]][row] or 'NA')[:40]}" for at in order]
    if len(order) > COLUMNS_DRAWN + 1:
        labels[COLUMNS_DRAWN:] = [f"{len(order) - COLUMNS_DRAWN:,} other columns"]
        steps = np.append(steps[:COLUMNS_DRAWN], steps[COLUMNS_DRAWN:].sum())
    title = f"Contributions to row {row + 1} of {name}" + (f", towards {classes[output]}" if classes else "")
    figures = np.concatenate([[parts.base[output]], steps, [totals[output]]])
    grid = Grid(Table.of({"variable": [BASE, *labels, "(prediction)"], "contribution": figures}))
    places = np.arange(len(steps))
    sides = {"raises": steps > 0, "lowers": steps < 0}
    bars = tuple(Layer("bars", places[own], steps[own], side) for side, own in sides.items() if own.any())
    chart = Chart(f"Row {row + 1}", Axis(ticks=tuple(labels)), Axis("contribution"), bars, flipped=True)
    return [Text(title, "heading"), grid, *([chart] if bars else [])]


def _overall(parts: Parts, rows: Table, name: str) -> list[Block]:
    """Draw a point for each row and column, coloured by whether the row's number is low or high."""
    if not parts.names:
        return []
    sizes = np.abs(parts.values).mean(axis=(0, 2))
    order = np.argsort(-sizes, kind="stable")
    likeliest = (parts.base + parts.values.sum(axis=1)).argmax(axis=1)
    drawn = order[:COLUMNS_DRAWN]
    values = parts.values[np.arange(len(rows)), :, likeliest][:, drawn]
    places = np.arange(len(drawn)) + np.random.default_rng(0).uniform(-0.25, 0.25, values.shape)
    sides = np.column_stack([_sides(rows[parts.names[at]]) for at in drawn])
    layers = tuple(
        Layer("points", places[sides == side], values[sides == side], series)
        for side, series in enumerate(["low value", "high value", "level or missing"])
        if (sides == side).any()
    )
    names = [parts.names[at] for at in order]
    axes = Axis(ticks=tuple(names[:COLUMNS_DRAWN])), Axis("contribution")
    return [
        Text(f"Contributions to {len(rows):,} rows of {name}", "heading"),
        Grid(Table.of({"variable": names, "mean size": sizes[order]}), bars="mean size", most=20),
        Chart("Each row's contributions", *axes, layers, flipped=True),
    ]


def _sides(column: Column) -> Array:
    if column.kind == "factor" or column.missing.all():
        return np.full(len(column), 2)
    middle = np.nanmedian(column.values)
    high = column.values >= middle if middle == np.nanmax(column.values) else column.values > middle
    return np.where(column.missing, 2, high)

"""The `plot` verb draws the picture that suits a result, a report, a table or a formula."""

from __future__ import annotations

from typing import Any

from slang.core.errors import SlangError, listing, located
from slang.core.notes import note
from slang.core.params import Flag, Quoted, Value
from slang.core.unknown import UNKNOWN, is_unknown
from slang.data.table import Column, Table
from slang.data.verbs import Verb, VerbScope
from slang.engine.results.result import StudyResult
from slang.formula.terms import expand
from slang.render.document import opening
from slang.reports import plot as report
from slang.reports.blocks import Shown
from slang.reports.intervals import interval_charts
from slang.session.interpreter import Interpreter
from slang.session.verbs._heat import heat_map, is_square
from slang.session.verbs._pictures import MOST_CATEGORIES, Named, charts_of, matrix_of
from slang.syntax import tree
from slang.syntax.deparse import title

MOST_CHARTS = 16
Pair = tuple[tree.Node, tree.Node | None]


@Verb(
    params={
        "x": Value("A study's result, a report, a table, a vector, or a formula such as `y ~ x` or `~ x`."),
        "data": Value("The table for a formula. Absent: the current table.", None),
        "color": Quoted("A column or expression that colours the marks.", None),
        "by": Quoted("A column or expression, for each of whose values a panel is drawn.", None),
        "density": Flag("Whether to draw a smooth density in place of a histogram.", False),
    },
    example='data("iris")\nplot(Petal.Length ~ Sepal.Length, color=Species)',
)
def plot(
    scope: Interpreter, x: Any, data: Any, color: tree.Node | None, by: tree.Node | None, density: bool
) -> Shown:
    """Draws the picture that suits its argument. `write` saves it as PNG, SVG or PDF."""
    if isinstance(data, tree.Formula):  # As in `table |> plot(y ~ x)`.
        x, data = data, x
    if isinstance(x, tree.Formula):
        table = scope.current_table() if data is None else _table(data)
        if is_unknown(table):
            return UNKNOWN
        return _charts(scope, table, _formula_pairs(x, table, color, by), color, by, density)
    if data is not None:
        raise SlangError("`data` goes with a formula.", "Write `plot(y ~ x, data=table)`.")
    if isinstance(x, StudyResult | Shown):
        if color:
            hint = "To choose colours, plot a report's table: `plot(y ~ x, data=folds(fit), color=model)`."
            raise SlangError("`color` applies to a table or a formula.", hint, color.span)
        if by or density:
            raise SlangError("`by` and `density` apply to a table or a formula.")
        if isinstance(x, Shown):
            return _of_report(x)
        return scope.show(x, [report.plot.use()])
    table = Table({"value": x}) if isinstance(x, Column) else _table(x)
    if is_square(table) and not (color or by or density):
        return heat_map(table)
    return _charts(scope, table, _table_pairs(table, color, by, density), color, by, density)


@Verb(params={"x": Value("A table, or a report with one.")}, example="heatmap(cor(mtcars))")
def heatmap(scope: Interpreter, x: Any) -> Shown:
    """Shades a table's numbers on one scale, with a colour for each sign. It does not reorder them."""
    return heat_map(_table(x))


@Verb(
    params={
        "x": Value("A table, whose numeric columns are drawn, or a formula such as `~ a + b + c`."),
        "data": Value("The table for a formula. Absent: the current table.", None),
        "color": Quoted("A column or expression that colours the marks.", None, aliases=("col",)),
    },
    example="pairs(iris, color=Species)",
)
def pairs(scope: Interpreter, x: Any, data: Any, color: tree.Node | None) -> Shown:
    """Draws a scatter plot of every two columns, with each one's histogram on the diagonal."""
    formula, given = (x, data) if isinstance(x, tree.Formula) else (data, x)
    if is_unknown(table := scope.current_table() if given is None else _table(given)):
        return UNKNOWN
    if isinstance(formula, tree.Formula):
        nodes = [node for pair in _formula_pairs(formula, table, color) for node in pair[::-1] if node]
    elif formula is None:
        nodes = [tree.Name(name) for name in _worth_plotting(table, color) if table[name].kind == "number"]
    else:
        raise SlangError("`data` goes with a formula.", "Write `pairs(~ a + b, data=table)`.")
    columns = [_named(scope, table, node) for node in dict.fromkeys(nodes)]
    chart = matrix_of(columns, _named(scope, table, color) if color else None)
    return Shown((Table({each.name: each.column for each in columns}, "pairs"),), (chart,))


def _table(value: Any) -> Table:
    if isinstance(value, Shown) and value.tables:
        return value.tables[0]
    if not isinstance(value, Table):
        raise SlangError("A table belongs here.", 'For a file, use `read("my.csv")`.')
    return value


def _named(scope: VerbScope, table: Table, node: tree.Node) -> Named:
    match node:
        case tree.Literal(str() as name) if name in table:
            node = tree.Name(name)
    with located(node.span):
        column = scope.evaluate(node, table)
        if len(column) != len(table):
            raise SlangError("A column belongs here, and this is one value.")
    return Named(title(node), column)


def _charts(
    scope: VerbScope,
    table: Table,
    pairs: list[Pair],
    color: tree.Node | None,
    by: tree.Node | None,
    density: bool,
) -> Shown:
    columns: dict[str, Column] = {}

    def named(node: tree.Node) -> Named:
        found = _named(scope, table, node)
        columns[found.name] = found.column
        return found

    if not pairs:
        raise SlangError("There is no column to plot.", "Name one, as in `plot(~ x)` or `plot(y ~ x)`.")
    if len(pairs) > MOST_CHARTS:
        note(f"The first {MOST_CHARTS} of {len(pairs):,} plots are drawn. Name the others in a formula.")
    colours, panels = named(color) if color else None, named(by) if by else None
    charts = [
        chart
        for x, y in pairs[:MOST_CHARTS]
        for chart in charts_of(named(x), named(y) if y else None, colours, panels, density)
    ]
    return Shown((Table(columns, "plot"),), tuple(charts))


def _worth_plotting(table: Table, *used: tree.Node | None) -> list[str]:
    """Return the columns that are not used already, without those that only identify rows."""
    taken = {each.name for node in used if node for each in tree.walk(node) if isinstance(each, tree.Name)}

    def identifies(column: Column) -> bool:
        return (
            column.kind == "factor" and len(column) > MOST_CATEGORIES and column.counts().max(initial=0) <= 1
        )

    return [name for name, column in table.columns.items() if name not in taken and not identifies(column)]


def _formula_pairs(formula: tree.Formula, table: Table, *used: tree.Node | None) -> list[Pair]:
    expansion = expand(formula.right, _worth_plotting(table, formula.left, *used))
    if any(len(term) > 1 for term in expansion.terms):
        hint = "Show a second variable with `color=`, or compute one with `I(a * b)`."
        raise SlangError("A plot has no interactions.", hint, formula.right.span)
    match formula.left:
        case tree.Call("c", arguments):
            targets: list[tree.Node | None] = [argument.value for argument in arguments]
        case _:
            targets = [formula.left]
    return [(expansion.mentioned[index], y) for y in targets for (index,) in expansion.terms]


def _table_pairs(table: Table, color: tree.Node | None, by: tree.Node | None, density: bool) -> list[Pair]:
    """Choose what to plot: numbers over dates, else two columns against each other, else each one alone."""
    table = table.without("share") if table.name == "count" else table
    names = _worth_plotting(table, color, by)
    dates = [name for name in names if table[name].kind == "date"]
    numbers = [name for name in names if table[name].kind == "number"]
    if density:
        return [(tree.Name(name), None) for name in numbers]
    if dates and numbers:
        return [(tree.Name(dates[0]), tree.Name(name)) for name in numbers]
    if len(names) == 2:
        return [(tree.Name(names[0]), tree.Name(names[1]))]
    return [(tree.Name(name), None) for name in names]


def _of_report(shown: Shown) -> Shown:
    if not (pictures := report.pictures(shown) or (shown.tables and interval_charts(shown.tables[0]))):
        columns = f" Its columns are {listing(shown.tables[0].columns)}." if shown.tables else ""
        raise SlangError("This report has no picture.", f"Plot its table: `plot(y ~ x, data=...)`.{columns}")
    return Shown(shown.tables, (*opening(shown.blocks), *pictures))

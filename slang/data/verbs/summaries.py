"""These verbs summarise a table."""

from __future__ import annotations

import numpy as np

from slang.core.errors import SlangError
from slang.core.limits import check_matrix
from slang.core.notes import note
from slang.core.parallel import importing
from slang.core.params import Choice, Flag, Quoted
from slang.data.cells import ROW_NAMES
from slang.data.expressions.carried import summed_up
from slang.data.expressions.evaluator import Evaluator
from slang.data.expressions.functions import Context
from slang.data.expressions.traced import Traced
from slang.data.groups import grouped
from slang.data.ranks import tied_ranks
from slang.data.table import Array, Column, Table
from slang.data.verbs import Verb, VerbScope
from slang.data.verbs._common import BY, TABLE, Rest, column_name, computed
from slang.data.verbs._quantiles import has_several_values, several_rows_a_group
from slang.syntax.tree import Name, Node, names_in


@Verb(
    params={
        "table": TABLE,
        "...": Quoted("The columns or expressions to count by."),
        "sort": Flag("Whether the largest counts come first.", False),
        "wt": Quoted("Weights to add up in place of counting rows. A missing weight counts as 0.", None),
    },
    example="mtcars |> count(cyl, heavy = wt > 3)",
)
def count(scope: VerbScope, table: Table, rest: Rest, sort: bool, wt: Node | None) -> Table:
    """Counts the rows with each combination of values, and gives their number `n` and their `share`."""
    keys = computed(scope, rest, table)
    groups, firsts = grouped(keys.columns.values(), len(table))
    weights = None if wt is None else _weights(scope, wt, table)
    sizes = np.bincount(groups, weights, minlength=0 if rest else 1)
    counts = {_free("n", keys): sizes, _free("share", keys): sizes / (sizes.sum() or np.nan)}
    summaries = Table(keys.take(firsts).columns, "count").with_columns(counts)
    read = {} if wt is None else dict.fromkeys(counts, Traced.start(table).sources(names_in(wt)))
    table = summed_up(Traced.start(keys), summaries, groups, read, keys.columns)
    return table.take(np.argsort(-sizes, kind="stable")) if sort else table


def _weights(scope: VerbScope, node: Node, table: Table) -> Array:
    column = scope.evaluate(node, table)
    if column.kind not in ("number", "logical"):
        raise SlangError("`wt` must be numbers.", span=node.span)
    return np.broadcast_to(np.where(column.missing, 0, column.values), len(table))


def _free(name: str, table: Table) -> str:
    return _free(f"{name}.1", table) if name in table else name


@Verb(
    params={"table": TABLE, "...": Quoted("`name = expression`, with one value for a group."), "by": BY},
    aliases=("summarize",),
    example="mtcars |> summarise(cars = n(), mpg = mean(mpg), by=cyl)",
)
def summarise(scope: VerbScope, table: Table, rest: Rest, by: Node | None) -> Table:
    """Summarises the table in one row, or in one row for each group."""
    keys = table.select(scope.names(by, table) if by else ())
    groups, firsts = grouped(keys.columns.values(), len(table))
    if any(has_several_values(node) for _, node in rest):
        return several_rows_a_group(scope, table, rest, keys, groups, firsts)
    summary, whole = keys.take(firsts).columns, Traced.start(table)
    read: dict[str, list[str]] = {}

    def resolve(leaf: Node) -> Column:
        # Unlike dplyr's, a summary does not hide its column: `x = mean(x), s = sd(x)` means what it says.
        if isinstance(leaf, Name) and leaf.name in summary and leaf.name not in table:
            return summary[leaf.name].take(groups) if len(table) else summary[leaf.name]
        return scope.resolve(leaf, table)

    for given, node in rest:
        column = Evaluator(resolve, Context(len(table), groups if by else None)).for_rows(node)
        name = column_name(given, node)
        if len(column) == 1:
            summary[name] = column.take(np.zeros(len(firsts) if by else 1, np.intp))
        elif _is_same(column.values, column.values[firsts].take(groups)):
            summary[name] = column.take(firsts)
        else:
            hint = "Sum it up with `mean`, `sum`, `sd`, `median`, `min` or `max`."
            raise SlangError(f"`{name}` has several values for one group.", hint, node.span)
        read[name] = [each for used in names_in(node) for each in read.get(used, [used])]
    return summed_up(whole, Table(summary, "summarise"), groups, read, keys.columns)


def _is_same(one: Array, other: Array) -> bool:
    # Allowing for missing values takes several times as long.
    return np.array_equal(one, other) or np.array_equal(one, other, equal_nan=True)


@Verb(
    params={
        "table": TABLE,
        "method": Choice("The kind of correlation.", "pearson", words=("pearson", "spearman", "kendall")),
        "use": Choice(
            "Which rows count: all, so that a missing value gives NA; complete rows; or complete pairs.",
            "everything",
            words=("everything", "complete.obs", "pairwise.complete.obs"),
        ),
    },
    example='airquality |> cor(use="complete.obs")',
)
def cor(scope: VerbScope, table: Table, method: str, use: str) -> Table:
    """Gives the correlation between each pair of numeric or logical columns."""
    names = [name for name, each in table.columns.items() if each.kind in ("number", "logical")]
    names = [name for name in names if name != ROW_NAMES]
    if not names:
        raise SlangError("The table has no numeric column.")
    if others := table.without(*names).columns:
        note("Columns that are not measurements were left out", others)
    check_matrix("The correlations", len(names), len(names), "Choose columns with `select`.")
    values = np.array([table[name].values for name in names])
    if use == "complete.obs":
        values = values[:, ~np.isnan(values).any(axis=0)]
    matrix, gaps = _correlations(values, method), np.flatnonzero(np.isnan(values).any(axis=1))
    if use == "everything" and len(gaps):
        note('Missing values give NA, unless `use="complete.obs"`', [names[index] for index in gaps])
    else:
        for first in gaps.tolist():
            for second in range(len(names)):
                pair = values[[first, second]]
                found = _correlations(pair[:, ~np.isnan(pair).any(axis=0)], method)
                matrix[first, second] = matrix[second, first] = found[0, 1]
    np.fill_diagonal(matrix, 1)
    columns = Table.of(dict(zip(names, matrix)))
    return Table(
        {_free("column", columns): Column.coded(np.arange(len(names)), names)} | columns.columns, "cor"
    )


def _correlations(values: Array, method: str) -> Array:
    if values.shape[1] < 2:
        return np.full((len(values), len(values)), np.nan)
    if method == "kendall":
        with importing:
            from scipy.stats import kendalltau

        matrix = np.eye(len(values))
        for first, second in zip(*np.triu_indices(len(values), 1)):
            matrix[first, second] = matrix[second, first] = kendalltau(
                values[first], values[second]
            ).statistic
        return matrix
    if method == "spearman":
        values = np.array([tied_ranks(each) for each in values])
    with np.errstate(all="ignore"):
        # Taking off the first value makes a constant column exactly zero.
        return np.atleast_2d(np.corrcoef(values - values[:, :1]))

"""These functions summarise many rows. In a formula they summarise the training rows."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.params import Flag, Number
from slang.data.expressions.functions import Context, Function, X
from slang.data.expressions.operators import numbers
from slang.data.groups import reduced
from slang.data.table import Array, Column
from slang.data.tally import TALLIED, Tally

_NA_RM = Flag("Whether to skip missing values, which otherwise give NA.", False)


def _summary(
    name: str, doc: str, reduce: Callable[..., Any], fewest: int = 1, of_dates: bool = False, **more: Number
) -> Function:
    def run(context: Context, x: Column, na_rm: bool, **options: float) -> Column:
        values = numbers(x, name)

        def of_rows(rows: Array) -> Any:
            enough = rows.shape[1] >= fewest
            return reduce(rows, *options.values(), axis=1) if enough else np.full(len(rows), np.nan)

        def answer(groups: Array | None) -> Array:
            if name in TALLIED and groups is not None and len(groups):
                return Tally.of(values, groups, groups.max() + 1).answer(name, na_rm)
            return reduced(values, groups, of_rows, ~x.missing if na_rm else None)

        found = context.summaries(values, answer)
        return Column(found, "date", zone=x.zone) if of_dates and x.kind == "date" else Column(found)

    params = {"x": X, **more, "na.rm": _NA_RM}
    return Function(name=name, doc=doc, params=params)(run)


mean = _summary("mean", "The mean.", np.mean, of_dates=True)
median = _summary("median", "The median.", np.median, of_dates=True)
min_ = _summary("min", "The smallest value.", np.min, of_dates=True)
max_ = _summary("max", "The largest value.", np.max, of_dates=True)
sum_ = _summary("sum", "The total.", np.sum, fewest=0)
sd = _summary("sd", "The standard deviation.", partial(np.std, ddof=1), fewest=2)
var = _summary("var", "The variance.", partial(np.var, ddof=1), fewest=2)
_quantile = _summary("quantile", "", np.quantile, of_dates=True, probs=Number("")).run


@Function(
    params={
        "x": X,
        "probs": Number("The probabilities.", (0, 0.25, 0.5, 0.75, 1), low=0, high=1, many=True),
        "na.rm": _NA_RM,
    }
)
def quantile(context: Context, x: Column, probs: tuple[float, ...], na_rm: bool) -> Column:
    """A quantile for each probability. In `summarise`, several give each group a row for each."""
    if len(probs) > 1 and context.groups is not None:
        raise SlangError("With `by`, only `summarise` can take several quantiles at once.")
    return Column.concat([_quantile(context, x, na_rm, probs=each) for each in probs])


@Function()
def n(context: Context) -> Column:
    """The number of rows, in the table or in each group."""
    if context.rows is None:
        raise SlangError("`n()` counts a table's rows, so it belongs in a verb such as `summarise`.")
    rows = np.empty(context.rows)

    def sizes(groups: Array | None) -> Array:
        return np.array([len(rows)] if groups is None else np.bincount(groups, minlength=1), float)

    return Column(context.summaries(rows, sizes))


@Function(params={"x": X})
def n_distinct(context: Context, x: Column) -> Column:
    """The number of different values."""

    def count(rows: Array) -> Array:
        rows = np.sort(rows)
        return rows.shape[1] - ((rows[:, :-1] == rows[:, 1:]) | np.isnan(rows[:, :-1])).sum(axis=1)

    return Column(context.summaries(x.values, lambda groups: reduced(x.values, groups, count)))

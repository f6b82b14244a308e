"""These functions summarise many rows. In a formula they summarise the training rows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.params import Flag, Number
from slang.data.expressions.functions import Context, Function, X
from slang.data.expressions.operators import numbers
from slang.data.table import Array, Column
from slang.data.tally import TALLIED, Tally

_NA_RM = Flag("Whether to skip missing values, which otherwise give NA.", False)


def _summary(
    name: str, doc: str, reduce: Callable[..., Any], fewest: int = 1, of_dates: bool = False, **more: Number
) -> Function:
    def run(context: Context, x: Column, na_rm: bool, **options: float) -> Column:
        def answer(values: Array) -> Any:
            values = values[~np.isnan(values)] if na_rm else values
            return reduce(values, *options.values()) if len(values) >= fewest else np.nan

        def at_once(values: Array, groups: Array) -> Array:
            return Tally.of(values, groups, groups.max() + 1).answer(name, na_rm)

        values = context.summary(numbers(x, name), answer, at_once if name in TALLIED else None)
        return Column(values, "date", zone=x.zone) if of_dates and x.kind == "date" else Column(values)

    params = {"x": X, **more, "na.rm": _NA_RM}
    return Function(name=name, doc=doc, params=params)(run)


mean = _summary("mean", "The mean.", np.mean, of_dates=True)
median = _summary("median", "The median.", np.median, of_dates=True)
min_ = _summary("min", "The smallest value.", np.min, of_dates=True)
max_ = _summary("max", "The largest value.", np.max, of_dates=True)
sum_ = _summary("sum", "The total.", np.sum, fewest=0)
sd = _summary("sd", "The standard deviation.", lambda values: values.std(ddof=1), fewest=2)
var = _summary("var", "The variance.", lambda values: values.var(ddof=1), fewest=2)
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
    return Column(context.summary(np.empty(context.rows), len, lambda _, groups: np.bincount(groups) * 1.0))


@Function(params={"x": X})
def n_distinct(context: Context, x: Column) -> Column:
    """The number of different values."""
    return Column(context.summary(x.values, lambda values: len(np.unique(values))))

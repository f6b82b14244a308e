"""These functions build vectors and choose among values."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.params import Number, Value, Whole
from slang.data.expressions.functions import Context, Function, X
from slang.data.expressions.operators import check_length, common_length, sequence, truths
from slang.data.table import Column


@Function(params={"...": X})
def c(context: Context, rest: list[tuple[Any, Column]]) -> Column:
    """Joins values into a vector."""
    check_length(sum(len(column) for _, column in rest))
    return Column.concat([column for _, column in rest]) if rest else Column(np.empty(0))


@Function(
    params={
        "from": Number("The first value."),
        "to": Number("The last value."),
        "by": Number("The step; 1 or -1 if absent.", None),
        "length.out": Whole("How many values, in place of `by`.", None, low=1),
    }
)
def seq(context: Context, from_: float, to: float, by: float | None, length_out: int | None) -> Column:
    """Makes a sequence of evenly spaced numbers."""
    if length_out is None:
        return sequence(from_, to, by if by is not None else 1.0 if to >= from_ else -1.0)
    if by is not None:
        raise SlangError("`seq` takes `by` or `length.out`, not both.")
    check_length(length_out)
    return Column(np.linspace(from_, to, length_out))


@Function(name="I", params={"x": X})
def as_is(context: Context, x: Column) -> Column:
    """Gives operators their arithmetic meaning inside a formula, as in `I(hp^2)`."""
    return x


@Function(name="is.na", params={"x": X})
def is_na(context: Context, x: Column) -> Column:
    """Whether a value is missing."""
    return Column.of(x.missing)


@Function(
    params={
        "test": Value("A condition.", kind="vector"),
        "yes": Value("The value where it holds.", kind="vector"),
        "no": Value("The value where it does not.", kind="vector"),
    }
)
def ifelse(context: Context, test: Column, yes: Column, no: Column) -> Column:
    """Chooses between two values, row by row. The result is NA where the condition is NA."""
    common_length(test, yes, no)
    holds, both = truths(test, "ifelse"), Column.concat([yes, no])
    rows = np.where(holds == 1, np.arange(len(yes)), len(yes) + np.arange(len(no)))
    chosen = both.take(rows)
    return replace(chosen, values=np.where(np.isnan(holds), np.nan, chosen.values))

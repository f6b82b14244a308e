"""These functions choose among several values, row by row."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.params import Value
from slang.data.expressions.functions import Case, Context, Function, X
from slang.data.expressions.operators import common_length, truths
from slang.data.table import Array, Column


def _first_that_holds(user: str, conditions: list[Array], values: list[Column]) -> Column:
    size = common_length(*values, *map(Column, conditions))
    kinds = {each.kind.replace("logical", "number") for each in values if not each.missing.all()}
    if len(kinds) > 1:
        raise SlangError(f"`{user}` mixes a {' with a '.join(sorted(kinds))}.", "Give its values one type.")
    starts = np.cumsum([0, *map(len, values)])
    places = [start + np.arange(len(each)) for start, each in zip(starts, values)]
    rows = np.select([np.broadcast_to(each, size) for each in conditions], places, -1)
    chosen = Column.concat(values).take(np.maximum(rows, 0))
    return replace(chosen, values=np.where(rows < 0, np.nan, chosen.values))


@Function(
    params={
        "...": Case("Pairs written `condition ~ value`."),
        ".default": Value("The value where no condition holds. If absent, NA.", None, kind="vector"),
    },
    example='mtcars |> mutate(size = case_when(wt < 2.5 ~ "small", wt < 4 ~ "mid", TRUE ~ "large")) |> head',
)
def case_when(
    context: Context, rest: list[tuple[Any, tuple[Column, Column]]], _default: Column | None
) -> Column:
    """The value of the first case whose condition is TRUE."""
    cases = [case for _, case in rest] + ([] if _default is None else [(Column.of([True]), _default)])
    if not cases:
        raise SlangError("`case_when` needs a case.", 'Write, say, `case_when(x > 0 ~ "up", TRUE ~ "down")`.')
    conditions = [truths(condition, "case_when") == 1 for condition, _ in cases]
    return _first_that_holds("case_when", conditions, [value for _, value in cases])


@Function(params={"...": X}, example="airquality |> mutate(Ozone = coalesce(Ozone, 0)) |> head")
def coalesce(context: Context, rest: list[tuple[Any, Column]]) -> Column:
    """The first of its arguments that is not missing."""
    if not rest:
        raise SlangError("`coalesce` needs something to choose from.")
    return _first_that_holds("coalesce", [~each.missing for _, each in rest], [each for _, each in rest])

"""This module checks a forecast's formula, which has the time and then any regressors."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from slang.core.errors import SlangError, counted
from slang.core.notes import note
from slang.data.expressions.traced import LAG, Traced
from slang.data.table import Table
from slang.formula.encoder import Predictors, Response
from slang.formula.terms import expand
from slang.syntax import tree
from slang.syntax.deparse import title
from slang.tasks.series.spelling import Spelling

TIME_WORDS = {"t", "time", "date", "period", "year", "quarter", "month", "week", "day", "hour"}


def is_time_alone(right: tree.Node, table: Table, grouped: bool) -> bool:
    """Tell whether a right side is one column of times, which repeat only if there are several series."""
    if not isinstance(right, tree.Name) or right.name not in table:
        return False
    column = table[right.name]
    try:
        times = Spelling.of(column).times(column)
    except SlangError:
        return False
    is_time = times.kind == "date" or (times.kind == "number" and right.name.lower() in TIME_WORDS)
    known = times.values[~times.missing]
    return is_time and (grouped or len(np.unique(known)) == len(known))


def with_times(right: tree.Node, table: Traced, dot: Sequence[str]) -> Traced:
    """Return the table with its time column as dates or plain numbers, however it is spelled."""
    time = next(iter(expand(right, dot).mentioned), None)
    if not isinstance(time, tree.Name) or time.name not in table:
        return table
    spelling = Spelling.of(column := table[time.name])
    if spelling.code.startswith("Y") or spelling.code.endswith("1970"):
        note(f"The times in `{time.name}` are read as {spelling.code}.")
    times = spelling.times(column)
    return table if times is column else table.with_columns({time.name: times})


def check_formula(response: Response, predictors: Predictors, table: Table) -> None:
    terms, time = predictors.layout.terms, next(iter(predictors.expressions), None)
    if not (
        isinstance(time, tree.Name)
        and time.name in table
        and table[time.name].kind in ("number", "date")
        and terms
        and terms[0].parts == ((0,),)
    ):
        raise SlangError(
            "A forecast's formula has the time column first, right of `~`.",
            "Write `sales ~ month`, or with regressors `sales ~ month + price`.",
        )
    if predictors.offsets:
        raise SlangError("A forecast's formula takes no `offset`.", "Subtract it from the target.")
    traced = Traced.start(table)
    target = traced.sources(response.types.columns)
    for node in predictors.expressions[1:]:
        sources = traced.sources((name for name in tree.names_in(node) if name in table), with_keys=True)
        # Past the first step, a lag of the target holds values that the forecast is to find.
        if target <= {each.replace(LAG, "") for each in sources}:
            raise SlangError(
                f"`{title(node)}` is made from the target, so it would show a forecast its future.",
                "For earlier values of the target, use `lags(1:7) |> lm`.",
            )
    if missing := int(table[time.name].missing.sum()):
        note(f"Left out {counted(missing, 'row')} where the time `{time.name}` is missing.")

"""This module translates the functions that expressions can call. One that is not here is refused."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from slang.data.expressions.functions import FUNCTIONS, Context
from slang.data.table import Column
from slang.engine.export import graph
from slang.engine.export.columns import Factor, Number, Operand, chosen, clock, coded, factor, logical, number
from slang.engine.export.graph import Value, choose, floor, lifted, make, refusal
from slang.engine.export.text import OF_TEXT

Rest = list[tuple[Any, Any]]


def _trunc(x: Value) -> Value:
    return choose(x < 0, -floor(-x), floor(x))


def _calendar(days: Value) -> dict[str, Value]:
    """Return the parts of dates. Years are counted from March, so that a leap day is a year's last."""
    whole = floor(days + 1e-9)
    since = whole + 719_468  # From the first of March of the year 0.
    era = floor(since / 146_097)
    of_era = since - era * 146_097
    year = floor((of_era - floor(of_era / 1_460) + floor(of_era / 36_524) - floor(of_era / 146_096)) / 365)
    of_year = of_era - (year * 365 + floor(year / 4) - floor(year / 100))
    month = floor((of_year * 5 + 2) / 153)
    return {
        "year": year + era * 400 + choose(month >= 10, 1, 0),
        "month": month + choose(month >= 10, -9, 3),
        "day": of_year - floor((month * 153 + 2) / 5) + 1,
        "weekday": whole + 4 - floor((whole + 3) / 7) * 7,
        "hour": floor((days + 1e-9 - whole) * 24),
    }


def _round(context: Context, x: Operand, digits: int) -> Number:
    scaled = number(x) * 10.0**digits
    up = floor(scaled + 0.5)
    return Number(choose((up - scaled).equals(0.5), floor(up / 2) * 2, up) / 10.0**digits)


def _poly(context: Context, x: Operand, degree: int, raw: bool) -> list[Number]:
    values = number(x)
    if raw:
        return [Number(graph.power(values, each + 1)) for each in range(degree)]
    steps = context.facts.pop(0).tolist()
    columns = [lifted(0), lifted(1 / steps[0][1])]
    for (middle, before), (_, norm) in zip(steps, steps[1:]):  # noqa: RUF007
        columns.append(((values - middle) * columns[-1] - columns[-2] * before) / norm)
    return [Number(each) for each in columns[2:]]


def _spline(name: str) -> Callable[..., list[Number]]:
    """Between two knots each column is a polynomial, which a few values of the function itself give."""

    def translate(context: Context, x: Operand, **options: Any) -> list[Number]:
        values, knots, degree = number(x), context.facts.pop(0), options.get("degree", 3)
        ends = np.unique(knots)
        pieces = [(low, high, degree) for low, high in itertools.pairwise(ends)]
        if name == "ns":
            pieces = [(2 * ends[0] - ends[-1], ends[0], 1), *pieces, (ends[-1], 2 * ends[-1] - ends[0], 1)]
        middles, halves = [(a + b) / 2 for a, b, _ in pieces], [(b - a) / 2 for a, b, _ in pieces]
        weights = []
        for middle, half, (_, _, own) in zip(middles, halves, pieces):
            places = middle + half * np.polynomial.chebyshev.chebpts1(own + 1)
            replay = Context(len(places), facts=[knots], replays=True, whole_table=False)
            basis = FUNCTIONS[name].run(replay, Column(places), **options).values
            solved = np.linalg.solve(np.vander((places - middle) / half), basis)
            weights.append(np.pad(solved, ((degree - own, 0), (0, 0))))
        cases = (part for at, (_, high, _) in enumerate(pieces[:-1]) for part in (values < high, at))
        piece = choose(*cases, len(pieces) - 1)
        place = make("/", values - graph.recode(piece, middles), graph.recode(piece, halves))
        columns = np.transpose(weights)  # By column, then by power from the highest, then by piece.
        powers = [*reversed(list(itertools.accumulate([place] * degree, operator.mul))), lifted(1)]
        return [
            Number(graph.total(graph.recode(piece, own, 0) * power for own, power in zip(column, powers)))
            for column in columns
        ]

    return translate


def _relabelled(codes: Value, like: Column, ordered: bool = False) -> Factor:
    """Return the factor in which each code has the level of that row of `like`."""
    return coded(graph.recode(codes, like.values), like.levels, ordered)


def _factor(context: Context, x: Operand, levels: Any, labels: Any, ordered: bool | None) -> Factor:
    text = factor(x)
    if levels is None and labels is None:
        return replace(text, ranked=text.ranked if ordered is None else ())
    wanted = context.facts[0] if levels is None else tuple(dict.fromkeys(levels.as_factor().tolist()))
    like = FUNCTIONS["factor"].run(
        context, Column.coded(np.arange(len(wanted)), wanted), levels, labels, None
    )
    return _relabelled(text.codes_in(wanted), like, bool(text.ranked) if ordered is None else ordered)


def _cut(context: Context, x: Operand, **options: Any) -> Factor:
    values, points = number(x), context.facts[0]
    # Each break and each gap between two is cut by the function itself, which so gives the labels too.
    inside = np.append(np.nextafter(points[:-1], math.inf), math.nan)
    like = FUNCTIONS["cut"].run(context, Column(np.column_stack([points, inside]).ravel()), **options)
    cases = (
        part for at, each in enumerate(points) for part in (values < each, 2 * at - 1, values <= each, 2 * at)
    )
    return _relabelled(choose(*cases, math.nan), like)


def _as_numeric(context: Context, x: Operand) -> Number:
    if not isinstance(x, Factor):
        return Number(number(x))
    if not (ranked := context.facts.pop(0)):
        raise refusal("`as.numeric` of text")
    return Number(x.codes_in(ranked) + 1)


def _ifelse(context: Context, test: Operand, yes: Operand, no: Operand) -> Number | Factor:
    return chosen([abs(number(test)) > 0, number(test).equals(0)], [yes, no])


def _case_when(context: Context, rest: Rest, _default: Operand | None) -> Number | Factor:
    cases = [case for _, case in rest] + ([] if _default is None else [(Column.of([True]), _default)])
    return chosen([abs(number(condition)) > 0 for condition, _ in cases], [value for _, value in cases])


def _coalesce(context: Context, rest: Rest) -> Number | Factor:
    options = [each for _, each in rest]
    gaps = (factor(each).missing if isinstance(each, Column) else each.missing for each in options)
    return chosen([choose(each, 0, 1) > 0 for each in gaps], options)


def _of_numbers(function: Callable[[Value], Value]) -> Callable[..., Number]:
    return lambda context, x: Number(function(number(x)))


def _of_dates(part: str) -> Callable[..., Number]:
    return lambda context, x: Number(_calendar(clock(x))[part])


def _as_date(context: Context, x: Operand) -> Number:
    return Number(floor(clock(x) + 1e-9) if x.kind == "date" else number(x), "date")


_MATHS: dict[str, Callable[[Value], Value]] = {
    "abs": abs,
    "sign": lambda x: choose(x > 0, 1, x < 0, -1, x),
    "sqrt": lambda x: make("sqrt", choose(x >= 0, x, math.nan)),
    "exp": graph.exp,
    "expm1": lambda x: graph.exp(x) - 1,
    "log2": lambda x: graph.log(x) / math.log(2),
    "log10": lambda x: graph.log(x) / math.log(10),
    "log1p": lambda x: graph.log(x + 1),
    "floor": floor,
    "ceiling": lambda x: -floor(-x),
    "trunc": _trunc,
    "sin": lambda x: make("sin", graph.finite(x)),
    "cos": lambda x: make("sin", graph.finite(x) + math.pi / 2),
    "tanh": lambda x: graph.logistic(x * 2) * 2 - 1,
}

TRANSLATED: dict[str, Callable[..., Any]] = {
    **{name: _of_numbers(function) for name, function in _MATHS.items()},
    **{part: _of_dates(part) for part in ("year", "month", "day", "weekday", "hour")},
    **{name: _spline(name) for name in ("bs", "ns")},
    **OF_TEXT,
    "I": lambda context, x: x,
    "as.Date": _as_date,
    "as.character": lambda context, x: replace(factor(x), ranked=()),
    "as.integer": lambda context, x: Number(_trunc(_as_numeric(context, x).value)),
    "as.numeric": _as_numeric,
    "case_when": _case_when,
    "coalesce": _coalesce,
    "cut": _cut,
    "factor": _factor,
    "ifelse": _ifelse,
    "is.finite": lambda context, x: logical(abs(number(x)) < math.inf),
    "is.na": lambda context, x: logical(x.missing),
    "log": lambda context, x, base: Number(graph.log(number(x)) / (math.log(base) if base else 1)),
    "ordered": lambda context, x, levels, labels: _factor(context, x, levels, labels, True),
    "pmax": lambda context, rest: Number(graph.largest([number(each) for _, each in rest])),
    "pmin": lambda context, rest: Number(-graph.largest([-number(each) for _, each in rest])),
    "poly": _poly,
    "relevel": lambda context, x, ref: replace(factor(x), ranked=()),
    "round": _round,
}

"""These functions make, reorder and convert factors and text."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError, listing, suggest
from slang.core.params import Flag, Param, String, Value
from slang.data.collation import levels_and_codes
from slang.data.expressions.functions import Context, Function, X
from slang.data.expressions.operators import common_length, numbers
from slang.data.groups import grouped
from slang.data.levels import cleaned
from slang.data.numbers import numbers_within
from slang.data.table import Array, Column

LEVELS = Value("The levels, in order; other values become NA.", None, kind="vector")
LABELS = Value("New names for the levels.", None, kind="vector")


def _texts(column: Column) -> list[str]:
    return [text for text in column.as_factor().tolist() if text is not None]


def _relabelled(x: Column, labels: list[str]) -> Column:
    """Give the levels new labels. Levels that get the same label merge."""
    if len(labels) != len(x.levels):
        raise SlangError(
            f"There are {len(labels)} labels for the {len(x.levels)} levels {listing(x.levels)}.",
            "In a formula, give `levels` too, since a fold may lack one.",
        )
    merged = tuple(dict.fromkeys(labels))
    return replace(x, values=Column.coded(x.values, labels).codes_in(merged), levels=merged)


@Function(
    aliases=("as.factor",),
    params={"x": X, "levels": LEVELS, "labels": LABELS, "ordered": Flag("Whether levels are ordered.", None)},
)
def factor(
    context: Context, x: Column, levels: Column | None, labels: Column | None, ordered: bool | None
) -> Column:
    """Treats values as the levels of a factor. As a target, it asks for classification."""
    x = x.as_factor()
    if levels is not None or labels is not None:
        wanted = context.defined(lambda: x.levels) if levels is None else tuple(dict.fromkeys(_texts(levels)))
        x = replace(x, values=x.codes_in(wanted), levels=wanted)
    x = x if labels is None else _relabelled(x, _texts(labels))
    return replace(x, declared=True, ordered=x.ordered if ordered is None else ordered)


@Function(params={"x": X, "levels": LEVELS, "labels": LABELS})
def ordered(context: Context, x: Column, levels: Column | None, labels: Column | None) -> Column:
    """Makes a factor whose levels are ordered. Linear models give it polynomial contrasts."""
    return factor.run(context, x, levels, labels, True)


@Function(params={"x": X, "ref": Param("The level to put first.")})
def relevel(context: Context, x: Column, ref: Any) -> Column:
    """Makes one level the baseline."""
    x, first = x.as_factor(), "".join(_texts(Column.of([ref])))
    if first not in x.levels and context.whole_table:
        raise SlangError(f"`{first}` is not a level.", suggest(first, x.levels))
    levels = tuple(dict.fromkeys((first, *x.levels)))
    return Column.coded(x.codes_in(levels), levels)


@Function(
    params={
        "x": X,
        "breaks": Value("The cut points, or how many equal intervals to make.", kind="vector"),
        "labels": LABELS,
        "include.lowest": Flag("Close the open end of the outermost interval.", False),
        "right": Flag("Whether intervals include their right end.", True),
    }
)
def cut(
    context: Context, x: Column, breaks: Column, labels: Column | None, include_lowest: bool, right: bool
) -> Column:
    """Cuts numbers into intervals."""
    values = numbers(x, "cut")
    if context.groups is not None and len(breaks) == 1:
        raise SlangError("With `by`, `cut` needs the cut points, as all groups share its levels.")
    points = context.learned(lambda: _cut_points(values, numbers(breaks, "breaks")))
    codes = np.searchsorted(points, values, side="left" if right else "right") - 1.0
    if include_lowest:
        codes[values == points[0 if right else -1]] = 0 if right else len(points) - 2
    codes[(codes < 0) | (codes > len(points) - 2)] = np.nan
    spellings = ([f"{point:.{digits}g}".replace("inf", "Inf") for point in points] for digits in range(3, 18))
    ends = next(texts for texts in spellings if len(set(texts)) == len(texts))
    if ends[0] == "-Inf" and ends[-1] == "Inf":
        ends[-1] = " Inf"  # R pads the two to one width, and the label is part of a coefficient's name.
    names = [("({},{}]" if right else "[{},{})").format(*pair) for pair in itertools.pairwise(ends)]
    if include_lowest:
        end = 0 if right else -1
        names[end] = f"[{names[end][1:-1]}]"
    intervals = Column.coded(codes, names)
    return intervals if labels is None else _relabelled(intervals, _texts(labels))


def _cut_points(values: Array, breaks: Array) -> Array:
    values = values[np.isfinite(values)]
    if len(breaks) == 1 and 2 <= breaks[0] <= limits.VARIANTS and len(values) and np.ptp(values):
        points = np.linspace(values.min(), values.max(), int(breaks[0]) + 1)
        points[[0, -1]] += np.array([-1, 1]) * np.ptp(values) / 1000
        breaks = points
    if len(breaks) < 2 or np.isnan(breaks).any() or len(np.unique(breaks)) < len(breaks):
        raise SlangError("`cut` needs distinct cut points, or a number of intervals and values that vary.")
    return np.sort(breaks)


@Function(name="as.numeric", params={"x": X})
def as_numeric(context: Context, x: Column) -> Column:
    """Converts to the numbers that text spells, or else to each level's position, counting from 1.

    As a target, it asks for regression.
    """
    if x.kind != "factor":
        return Column(x.values)

    def spelt(level: str) -> float:
        try:
            return float(level)
        except ValueError:
            return np.nan

    values = np.array([spelt(level) for level in x.levels])
    ranked = context.defined(lambda: x.levels if np.isnan(values).all() else ())
    return Column(x.codes_in(ranked) + 1 if ranked else x.per_level(values))


@Function(params={"x": X})
def parse_number(context: Context, x: Column) -> Column:
    """Takes the number out of text such as "<1", "7.1 p" or "12,5 kg". It is NA unless there is just one."""
    if x.kind != "factor":
        return Column(x.values)
    return Column(x.per_level(numbers_within(x.levels)))


@Function(name="as.integer", params={"x": X})
def as_integer(context: Context, x: Column) -> Column:
    """Gives numbers as `as.numeric` does, rounded towards zero."""
    return Column(np.trunc(as_numeric.run(context, x).values))


@Function(name="as.character", params={"x": X})
def as_character(context: Context, x: Column) -> Column:
    """Converts values to text."""
    return _respelt(x, str)


def _respelt(x: Column, change: Callable[[str], str]) -> Column:
    x = x.as_factor()
    texts = Column.of([change(level) for level in x.levels])
    return Column(x.per_level(texts.values), "factor", texts.levels)


@Function(params={"x": X})
def tolower(context: Context, x: Column) -> Column:
    """Puts text in lower case, which merges levels such as `Male` and `male`."""
    return _respelt(x, str.lower)


@Function(params={"x": X})
def toupper(context: Context, x: Column) -> Column:
    """Puts text in upper case."""
    return _respelt(x, str.upper)


@Function(params={"x": X})
def clean_text(context: Context, x: Column) -> Column:
    """Puts text in lower case with single spaces and no final stop, which merges `Oslo.` and `OSLO`."""
    return _respelt(x, cleaned)


@Function(params={"...": X, "sep": String("What goes between the parts.", " ")})
def paste(context: Context, rest: list[tuple[Any, Column]], sep: str) -> Column:
    """Joins values into text, row by row. The result is NA where any part is NA."""
    length = common_length(*(column for _, column in rest)) if rest else 0
    parts = [
        (each := column.as_factor()).but(values=np.broadcast_to(each.values, length)) for _, column in rest
    ]
    groups, firsts = grouped(parts, length)
    codes = np.array([part.values[firsts] for part in parts])
    complete, values = ~np.isnan(codes).any(axis=0), np.full(len(firsts), np.nan)
    texts = (
        np.array(part.levels, object)[own[complete].astype(np.intp)].tolist()
        for part, own in zip(parts, codes)
    )
    levels, values[complete] = levels_and_codes([*map(sep.join, zip(*texts))])
    return Column(values[groups], "factor", levels, declared=not levels)

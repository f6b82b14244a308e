"""This module applies R's operators to columns, with R's treatment of NA."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError, listing
from slang.data.collation import sorted_levels
from slang.data.dates import iso_dates, offsets
from slang.data.groups import common_codes
from slang.data.table import Array, Column
from slang.data.zones import Zone

_ARITHMETIC: dict[str, Callable[[Array, Array], Array]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "%%": np.mod,
    "%/%": np.floor_divide,
}
_COMPARISONS: dict[str, Callable[[Array, Array], Array]] = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}


def numbers(column: Column, user: str) -> Array:
    if column.kind == "factor" and not column.missing.all():
        raise SlangError(f"`{user}` needs numbers, but this is text: {listing(column.levels, 3)}.")
    return column.values


def truths(column: Column, user: str) -> Array:
    if column.kind == "factor":
        raise SlangError(
            f"`{user}` needs TRUE or FALSE, but this is text.", 'Compare it, as in `x == "yes"`.'
        )
    return np.abs(np.sign(column.values))


def common_length(*columns: Column) -> int:
    lengths = {len(column) for column in columns} - {1}
    if len(lengths) > 1:
        said = " and ".join(f"{length:,}" for length in sorted(lengths))
        raise SlangError(
            f"These have different lengths: {said}.", "To match any of several values, use `%in%`."
        )
    return lengths.pop() if lengths else 1


def dates(column: Column) -> Column:
    """Convert a column to dates. A number of days outside the years 1 to 9999 gives a missing date."""
    if column.zone:
        return column
    if column.kind != "factor":
        first, end = np.array(["0001-01-01", "10000-01-01"], "datetime64[D]").astype(float)
        return Column(
            np.where((column.values >= first) & (column.values < end), column.values, np.nan), "date"
        )
    if (shown := iso_dates(column.levels)) is not None:
        return Column.times(column.per_level(shown), column.per_level(offsets(column.levels)))
    try:
        days = Column.of(np.array(column.levels, "datetime64[ms]")).values
    except ValueError:
        raise SlangError(f"Write dates as 2024-03-31, not as {listing(column.levels, 3)}.") from None
    return Column(column.per_level(days), "date")


def sequence(start: float, stop: float, step: float) -> Column:
    steps = (stop - start) / step if step else 0 if start == stop else -1
    if not steps >= 0:
        raise SlangError(f"There is no sequence from {start:g} to {stop:g} in steps of {step:g}.")
    check_length(steps + 1)
    values = start + step * np.arange(int(steps + 1e-10) + 1)
    # 0.1 * 3 should be the 0.3 that the user would type.
    return Column(np.round(values, 12 - int(np.log10(abs(step)))) if step % 1 else values)


def check_length(length: float) -> None:
    if length > limits.VECTOR_LENGTH:
        raise SlangError(f"This would have {length:,.0f} values; the limit is {limits.VECTOR_LENGTH:,}.")


def unary(operator: str, operand: Column) -> Column:
    if operator == "!":
        return Column(1 - truths(operand, "!"), "logical")
    return Column(-numbers(operand, "-")) if operator == "-" else operand


def binary(operator: str, left: Column, right: Column) -> Column:
    if operator == ":":
        if len(left) != 1 or len(right) != 1:
            raise SlangError("`:` needs one number on each side.")
        start, stop = float(numbers(left, ":")[0]), float(numbers(right, ":")[0])
        return sequence(start, stop, 1.0 if stop >= start else -1.0)
    if operator == "%in%":
        a, b = _comparable(left, right, ordering=False)
        return Column.of(np.isin(a, b) | (np.isnan(a) & np.isnan(b).any()))
    common_length(left, right)
    if operator in _COMPARISONS:
        a, b = _comparable(left, right, ordering=operator not in ("==", "!="))
        return Column(np.where(np.isnan(a) | np.isnan(b), np.nan, _COMPARISONS[operator](a, b)), "logical")
    if operator in ("&", "|", "||"):
        a, b = truths(left, operator), truths(right, operator)
        deciding = float(operator != "&")
        return Column(np.where((a == deciding) | (b == deciding), deciding, (a + b) / 2), "logical")
    left, right = _on_one_clock(left, right)
    values = _ARITHMETIC[operator](numbers(left, operator), numbers(right, operator))
    shifted_date = operator in "+-" and (left.kind == "date") != (right.kind == "date")
    return _moved(left if left.kind == "date" else right, values) if shifted_date else Column(values)


def _moved(start: Column, days: Array) -> Column:
    """Return the dates at `days`, each in the zone of the date that it was moved from."""
    moved = dates(Column(days))
    if not start.zone:
        return moved
    kept = np.broadcast_to(start.offsets, days.shape).copy()
    return replace(moved, zone=Zone(moved.values, kept)).in_zone(start.zone.name)


def _on_one_clock(left: Column, right: Column) -> tuple[Column, Column]:
    """Make dates comparable. If only one column has a zone, its times are taken as its clocks show."""
    if left.kind == right.kind == "date" and not (left.zone and right.zone):
        return left.wall_clock(), right.wall_clock()
    return left, right


def _comparable(left: Column, right: Column, ordering: bool) -> tuple[Array, Array]:
    kinds = {left.kind, right.kind}
    if kinds == {"factor", "date"}:
        left, right = dates(left), dates(right)
    if "factor" not in (left.kind, right.kind):
        left, right = _on_one_clock(left, right)
        return left.values, right.values
    if kinds != {"factor"} and ordering and not (left.ordered or right.ordered):
        raise SlangError("Text cannot be ranked against a number.", "Convert it with `as.numeric`.")
    if kinds == {"factor", "logical"} and not (left if left.kind == "logical" else right).missing.all():
        text = left if left.kind == "factor" else right
        if not {"TRUE", "FALSE"} & set(text.levels):
            raise SlangError(f"Text such as {listing(text.levels, 3)} is never TRUE or FALSE.")
    left, right = left.as_factor(), right.as_factor()
    if not ordering:
        return common_codes(left, right)
    levels = sorted_levels({*left.levels, *right.levels})
    if left.ordered or right.ordered:
        ranked = (left if left.ordered else right).levels
        if unknown := [level for level in levels if level not in ranked]:
            raise SlangError(f"{listing(unknown)} is not among the ordered levels {listing(ranked)}.")
        levels = ranked
    return left.codes_in(levels), right.codes_in(levels)

"""These functions work on numbers, row by row."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.params import Number, Whole
from slang.data.expressions.functions import Context, Function, X
from slang.data.expressions.operators import common_length, numbers
from slang.data.table import Array, Column


def _each(name: str, doc: str, apply: Callable[[Array], Array]) -> Function:
    return Function(name=name, doc=doc, params={"x": X})(
        lambda context, x: Column.of(apply(numbers(x, name)))
    )


abs_ = _each("abs", "Absolute value.", np.abs)
sign = _each("sign", "The sign of a number: -1, 0 or 1.", np.sign)
sqrt = _each("sqrt", "Square root.", np.sqrt)
exp = _each("exp", "e to the power of x.", np.exp)
expm1 = _each("expm1", "exp(x) - 1, which stays accurate for small x.", np.expm1)
log2 = _each("log2", "Logarithm to base 2.", np.log2)
log10 = _each("log10", "Logarithm to base 10.", np.log10)
log1p = _each("log1p", "log(1 + x), which stays accurate for small x.", np.log1p)
floor = _each("floor", "Rounds down.", np.floor)
ceiling = _each("ceiling", "Rounds up.", np.ceil)
trunc = _each("trunc", "Rounds towards zero.", np.trunc)
sin = _each("sin", "Sine, in radians.", np.sin)
cos = _each("cos", "Cosine, in radians.", np.cos)
tan = _each("tan", "Tangent, in radians.", np.tan)
asin = _each("asin", "Inverse sine.", np.arcsin)
acos = _each("acos", "Inverse cosine.", np.arccos)
atan = _each("atan", "Inverse tangent.", np.arctan)
tanh = _each("tanh", "Hyperbolic tangent.", np.tanh)
is_finite = _each("is.finite", "Whether a number is neither missing nor infinite.", np.isfinite)


@Function(params={"x": X, "base": Number("The base; e if absent.", None, above=0)})
def log(context: Context, x: Column, base: float | None) -> Column:
    """Logarithm."""
    return Column(np.log(numbers(x, "log")) / (np.log(base) if base else 1))


@Function(params={"x": X, "digits": Whole("Decimal places.", 0, low=-15, high=15)})
def round_(context: Context, x: Column, digits: int) -> Column:
    """Rounds numbers. A half goes to the even neighbour, as in R."""
    return Column(np.round(numbers(x, "round"), digits))


def _across(name: str, doc: str, choose: Callable[[Array, Array], Array]) -> Function:
    def run(context: Context, rest: list[tuple[Any, Column]]) -> Column:
        if not rest:
            raise SlangError(f"`{name}` needs something to compare.")
        common_length(*(column for _, column in rest))
        return Column(functools.reduce(choose, (numbers(column, name) for _, column in rest)))

    return Function(name=name, doc=doc, params={"...": X})(run)


pmin = _across("pmin", "The smallest of its arguments, row by row.", np.minimum)
pmax = _across("pmax", "The largest of its arguments, row by row.", np.maximum)

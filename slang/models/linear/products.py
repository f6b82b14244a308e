"""This module builds the smooths that multiply bases: `te(x, z)`, and any smooth with `by`."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass, replace

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.tags import stored
from slang.data.table import Array
from slang.formula.frame import Frame
from slang.formula.layout import Layout, Special
from slang.models.linear.splines import BASIS_SIZE, Spline


@stored("gam.product")
@dataclass(frozen=True, eq=False)
class Product:
    """A `Product` is a smooth whose columns are all the products of one spline of each of its `variables`.

    `penalties` has a row for each variable, with each column's roughness in that direction. The first column
    is constant. The columns are taken less their `centre`, and times the variable `by`, if there is one, or
    times whether that factor is at `level`.
    """

    label: str
    variables: tuple[int, ...]
    splines: tuple[Spline, ...]
    penalties: Array
    centre: Array
    by: int | None = None
    level: int | None = None

    @property
    def straight(self) -> Array:
        """Return the positions of the columns with no penalty. Only a numeric `by` keeps the constant."""
        free = np.flatnonzero(~self.penalties.any(axis=0))
        return free if self.by is not None and self.level is None else free[1:]

    @property
    def bent(self) -> Array:
        return np.flatnonzero(self.penalties.any(axis=0))

    def at(self, points: Array) -> Array:
        """Evaluate the columns where `by` is 1. `points` has a column for each of `variables`."""
        margins = (spline.at(values) for spline, values in zip(self.splines, points.T))
        return functools.reduce(_crossed, margins) - self.centre

    def columns(self, x: Frame) -> Array:
        columns = self.at(x.values[:, self.variables])
        if self.by is None:
            return columns
        by = x.values[:, [self.by]]
        return columns * by if self.level is None else np.where(by == self.level, columns, 0)


def _crossed(left: Array, right: Array) -> Array:
    return (left[:, :, None] * right[:, None]).reshape(len(left), left.shape[1] * right.shape[1])


def product_terms(layout: Layout) -> list[Special]:
    return [each for each in layout.specials if each.apart and each.name in ("s", "te")]


def _sizes(special: Special) -> list[int]:
    return [size or BASIS_SIZE for size in special.options["sizes"]]


def product_width(layout: Layout) -> int:
    """Return the most columns that a formula's products can have."""
    return sum(
        math.prod(_sizes(each)) * max(len(layout.variables[each.variables[-1]].levels), 1)
        for each in product_terms(layout)
    )


def make_products(x: Frame) -> tuple[Product, ...]:
    return tuple(product for special in product_terms(x.layout) for product in _products(special, x))


def _products(special: Special, x: Frame) -> list[Product]:
    """Return a term's smooth, or one for each level of its `by`: all but the first, if they are ordered."""
    sizes = _sizes(special)
    variables, by = special.variables[: len(sizes)], special.variables[len(sizes) :]
    splines, roughness = zip(*(_margin(special, x, *each) for each in zip(variables, sizes)))
    penalties = np.array(np.meshgrid(*roughness, indexing="ij")).reshape(len(sizes), -1)
    plain = Product(special.label, variables, splines, penalties, np.zeros(penalties.shape[1]))
    centred = replace(plain, centre=plain.columns(x).mean(axis=0))
    if not by:
        return [centred]
    names = ", ".join(x.variables[index].name for index in variables)
    factor = x.variables[by[0]]
    label = f"{special.name}({names}):{factor.name}"
    if not factor.levels:
        return [replace(plain, label=label, by=by[0])]
    if factor.name not in (term.label for term in x.layout.terms):
        note("Each level's smooth averages zero, so the levels share one mean unless you add", [factor.name])
    return [
        replace(centred, label=label + level, by=by[0], level=position)
        for position, level in enumerate(factor.levels)
        if position or not factor.ordered
    ]


def _margin(special: Special, x: Frame, index: int, size: int) -> tuple[Spline, Array]:
    """Return a variable's splines, of which the first two are a constant and a line, and their roughness."""
    distinct, variable = np.unique(x.values[:, index]), x.variables[index]
    if variable.levels or len(distinct) < 3:
        message = f"`{special.label}` needs three or more distinct numbers in `{variable.name}`."
        raise SlangError(message, "For a curve in each level of a factor, write `f + s(x, by=f)`.")
    if len(distinct) < size:
        note("Too few rows or distinct values for the full basis of", [special.label])
        size = len(distinct)
    if special.name == "te":
        return Spline.cardinal(distinct, size)
    return Spline.of(distinct, size).with_lines(), np.append([0, 0], np.ones(size - 2))

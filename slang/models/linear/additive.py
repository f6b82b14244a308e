"""This module defines a fitted generalised additive model, with its tests and curves."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.linear.inference import quantile, ratio
from slang.models.linear.model import Regression
from slang.models.linear.products import Product
from slang.models.linear.smooth_tests import chance
from slang.models.linear.splines import Spline

# A curve is drawn at this many points, and a surface at these quantiles of its other variables.
POINTS, SLICES = 100, (0.1, 0.5, 0.9)


@stored("gam.smooth")
@dataclass(frozen=True, eq=False)
class Smooth:
    """A `Smooth` is the spline basis of one `s()` term, with the positions of that term and its variable."""

    term: int
    variable: int
    spline: Spline


@stored("gam")
@dataclass(frozen=True, eq=False)
class Additive(Regression):
    """`Additive` is a fitted generalised additive model.

    Its columns are the formula's own, which hold the linear part of each smooth, then the straight
    columns of the `products`, and then the curves. `owners` has each column's term (-1 for the intercept),
    and `means` the mean of each column that belongs to a smooth. `edf` has each kept column's effective
    degrees of freedom. `labels` names the terms, with the products last, and `walds`, `crosses` and
    `ranks` hold their tests.
    """

    smooths: tuple[Smooth, ...]
    owners: Array
    means: Array
    edf: Array
    labels: tuple[str, ...]
    walds: Array
    ranks: Array
    crosses: Array | None = field(default=None, kw_only=True)
    products: tuple[Product, ...] = field(default=(), kw_only=True)

    def design(self, x: Frame) -> Array:
        straight, curves = added_columns(self.smooths, self.products, x)
        return np.column_stack([x.design, *straight, *curves])

    @property
    def _product_terms(self) -> range:
        return range(len(self.labels) - len(self.products), len(self.labels))

    @property
    def parameters(self) -> float:
        return float(self.edf.sum())

    @abilities.coef
    def coef(self) -> Table:
        """Return the ordinary coefficients, with smooths centred, then each smooth's test and `edf`."""
        terms = np.array([*(smooth.term for smooth in self.smooths), *self._product_terms], np.intp)
        ordinary = Regression.coef(replace(self, centre=self.centre - self.means))
        ordinary = ordinary.take(np.flatnonzero(~np.isin(self.owners, terms)))
        tests = self._tests().take(terms)
        smooth = tests.without("df").with_columns({"edf": tests["df"], "ref_df": self.ranks[terms]})
        return Table.concat([ordinary, smooth]) if len(terms) else ordinary

    @abilities.anova
    def anova(self, data: Data) -> Table:
        """Return a Wald test of each term, given all the others."""
        return Table.concat([self._tests(), Table.of({"term": ["Residuals"], "df": [self.residual_df]})])

    def _tests(self) -> Table:
        edf = np.bincount(self.owners[self.kept] + 1, self.edf, len(self.labels) + 1)[1:]
        statistic = ratio(self.walds, self.dispersion * (self.ranks if self.test_df else self.ranks > 0))
        crosses = 0 * self.walds if self.crosses is None else self.crosses
        tests = zip(ratio(self.walds, self.dispersion), ratio(crosses, self.dispersion), self.ranks)
        chances = np.array([chance(*each, self.test_df) for each in tests])
        return Table.of({"term": self.labels, "df": edf, "statistic": statistic, "p_value": chances})

    @abilities.smooth_curves
    def smooth_curves(self, data: Data) -> Table:
        """Return each smooth along its first variable, with 95% bounds. `at` says where the others stand."""
        tables = []
        for term, index, at, grid, columns in self._grids(data.x):
            owned = np.flatnonzero(self.owners == term)
            columns = (columns - self.means[owned])[:, np.isin(owned, self.kept)]
            own = self.owners[self.kept] == term
            values = columns @ self.coefficients[0, own]
            errors = np.sqrt(self.dispersion * ((columns @ self.root[own]) ** 2).sum(axis=1))
            reach = quantile(0.95, self.test_df) * errors
            names = {"term": self.labels[term], "variable": data.x.variables[index].name, "at": at or None}
            curve = {"x": grid, "estimate": values, "std_error": errors}
            curve |= {"low": values - reach, "high": values + reach}
            tables.append(Table.of({name: [text] * POINTS for name, text in names.items()} | curve))
        return Table.concat(tables) if tables else Table({})

    def _grids(self, x: Frame) -> Iterator[tuple[int, int, str, Array, Array]]:
        """Yield each curve's term, variable, slice, points, and the term's columns at those points."""
        for smooth in self.smooths:
            grid = np.linspace(smooth.spline.knots[0], smooth.spline.knots[-1], POINTS)
            yield smooth.term, smooth.variable, "", grid, np.column_stack([grid, smooth.spline.at(grid)])
        for term, product in zip(self._product_terms, self.products):
            first, *others = product.variables
            grid = np.linspace(product.splines[0].knots[0], product.splines[0].knots[-1], POINTS)
            # Only the second variable gets several slices. The rest stand at their medians.
            cuts = [np.quantile(x.values[:, at], SLICES if at == others[0] else [0.5]) for at in others]
            for place in itertools.product(*map(np.unique, cuts)):
                columns = product.at(np.column_stack([grid, np.tile(place, (POINTS, 1))]))
                at = ", ".join(f"{x.variables[at].name} = {value:g}" for at, value in zip(others, place))
                yield term, first, at, grid, columns[:, np.append(product.straight, product.bent)]


def added_columns(
    smooths: tuple[Smooth, ...], products: tuple[Product, ...], x: Frame
) -> tuple[list[Array], list[Array]]:
    """Return the columns that the smooths add to the formula's own: those with no penalty, and the curves."""
    made = [(each, each.columns(x)) for each in products]
    curves = [smooth.spline.at(x.values[:, smooth.variable]) for smooth in smooths]
    return [own[:, each.straight] for each, own in made], curves + [own[:, each.bent] for each, own in made]

"""This module defines the `gam` learner, which fits generalised additive models."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.params import Choice
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.formula.layout import Layout
from slang.models import abilities
from slang.models.learner import Learner
from slang.models.linear.basis import ColumnBasis, cross_products, dense, independent_columns
from slang.models.linear.families import GlmResponse
from slang.models.linear.glm import resolve_family
from slang.models.linear.inference import p_value, ratio
from slang.models.linear.lm import WEIGHTS
from slang.models.linear.model import (
    Regression,
    column_names,
    column_terms,
    fitted_regression,
    note_fit_problems,
)
from slang.models.linear.newton import maximise
from slang.models.linear.smoothness import choose_penalties
from slang.models.linear.splines import Spline

BASIS_SIZE = 10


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

    Its columns are the formula's own, which hold the linear part of each smooth, and then the smooths'
    curves. `owners` has each column's term (-1 for the intercept), and `means` the mean of each column that
    belongs to a smooth. `edf` has each kept column's effective degrees of freedom. `labels` names the terms,
    and `walds` and `ranks` hold their tests.
    """

    smooths: tuple[Smooth, ...]
    owners: Array
    means: Array
    edf: Array
    labels: tuple[str, ...]
    walds: Array
    ranks: Array

    def design(self, x: Frame) -> Array:
        return np.column_stack([x.design, *curves(self.smooths, x)])

    @property
    def parameters(self) -> float:
        return float(self.edf.sum())

    @abilities.coef
    def coef(self) -> Table:
        """Return the ordinary coefficients, with smooths centred, then each smooth's test and `edf`."""
        terms = np.array([smooth.term for smooth in self.smooths], np.intp)
        ordinary = Regression.coef(replace(self, centre=self.centre - self.means))
        ordinary = ordinary.take(np.flatnonzero(~np.isin(self.owners, terms)))
        tests = self._tests().take(terms)
        smooth = tests.without("df").with_columns({"edf": tests["df"]})
        return Table.concat([ordinary, smooth]) if len(terms) else ordinary

    @abilities.anova
    def anova(self, data: Data) -> Table:
        """Return a Wald test of each term, given all the others."""
        return Table.concat([self._tests(), Table.of({"term": ["Residuals"], "df": [self.residual_df]})])

    def _tests(self) -> Table:
        edf = np.bincount(self.owners[self.kept] + 1, self.edf, len(self.labels) + 1)[1:]
        statistic = ratio(self.walds, self.dispersion * (self.ranks if self.test_df else self.ranks > 0))
        chance = p_value(statistic, self.ranks, self.test_df)
        return Table.of({"term": self.labels, "df": edf, "statistic": statistic, "p_value": chance})


def wald(products: Array, coefficients: Array, root: Array, rank: int) -> float:
    """Return a term's Wald statistic in its `rank` leading directions. For a smooth it is approximate."""
    sizes, turn = np.linalg.eigh(products)
    shape = np.sqrt(sizes.clip(0))[:, None] * turn.T
    directions, spreads, _ = np.linalg.svd(shape @ root, full_matrices=False)
    return float((ratio(shape @ coefficients @ directions, spreads)[:rank] ** 2).sum())


def curves(smooths: tuple[Smooth, ...], x: Frame) -> list[Array]:
    return [smooth.spline.at(x.values[:, smooth.variable]) for smooth in smooths]


def with_curves(straight: ColumnBasis, curves: list[Array], intercept: bool) -> ColumnBasis:
    """Add the curves to a basis without a check for aliasing, which their penalty rules out."""
    z = np.vstack([dense(straight.z), *(each.T for each in curves)])
    count = len(straight.kept)
    centre = z[count:].mean(axis=1) if intercept else np.zeros(len(z) - count)
    z[count:] -= centre[:, None]
    mixing = np.eye(len(z))
    mixing[:count, :count] = straight.unmixed(np.eye(count))
    kept = np.append(straight.kept, len(straight.centre) + np.arange(len(centre)))
    return replace(straight, z=z, kept=kept, centre=np.append(straight.centre, centre), mixing=mixing)


def smoothed(layout: Layout) -> dict[int, int]:
    """Return the variable of each `s()` term, keyed by the term's position."""
    found = {}
    for position, term in enumerate(layout.terms):
        for index in (part[0] for part in term.parts if layout.variables[part[0]].smooth):
            variable = layout.variables[index]
            if len(term.parts) > 1:
                raise SlangError(f"A smooth cannot be part of an interaction, as in `{term.label}`.")
            if variable.levels:
                raise SlangError(f"`{term.label}` needs numbers.", "Leave a factor outside `s()`.")
            found[position] = index
    return found


def make_smooths(x: Frame) -> tuple[Smooth, ...]:
    """Build each smooth's basis as large as asked, or as the distinct values and the rows allow."""
    terms = smoothed(x.layout)
    largest = 2 + (len(x) - x.layout.width - 2) // max(len(terms), 1)
    smooths = []
    for term, index in terms.items():
        distinct, asked = np.unique(x.values[:, index]), x.variables[index].smooth
        wanted = asked if asked > 0 else BASIS_SIZE
        size = min(wanted, len(distinct), largest)
        if size < wanted:
            note("Too few rows or distinct values for the full basis of", [x.layout.terms[term].label])
        if size > 2:
            smooths.append(Smooth(term, index, Spline.of(distinct, size)))
    return tuple(smooths)


def resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    if len(data.classes) > 2:
        message = f"`gam` takes numbers or two classes, but the target has {len(data.classes):,} classes."
        raise SlangError(message, "Use `glm` with `ns()` terms, `rf` or `boost`.")
    if not (terms := smoothed(data.x.layout)):
        note("With no `s()` term in the formula, `gam` is a plain linear model.")
    width = sum(max(data.x.variables[index].smooth, BASIS_SIZE) for index in terms.values())
    limits.check_matrix(
        "The model matrix", len(data), data.x.layout.width + width, "Use fewer or smaller smooths."
    )
    return resolve_family(data, params)


@Learner(
    model=Additive,
    params={
        "family": Choice(
            "The target's distribution. If absent, binomial for two classes, else gaussian.",
            None,
            words=("gaussian", "binomial", "poisson"),
        ),
        "weights": WEIGHTS,
    },
    missing="complete",
    intercept=True,
    accepts=("s", "offset"),
    resolve_params=resolve_params,
    summary=("coef", "glance"),
    effort=30,
    example='data("mtcars")\nmpg ~ s(hp) + s(wt) | gam | coef; anova',
)
def gam(data: Data, rng: np.random.Generator, family: str, weights: str | None) -> Additive:
    """Fits an additive model, much as mgcv's `gam` does. The data decide how smooth each `s(x)` term is."""
    layout, response = data.x.layout, GlmResponse.of(data, family)
    straight = independent_columns(data.x.design, layout.intercept, data.weights)
    smooths = make_smooths(data.x)
    terms = np.array([smooth.term for smooth in smooths], np.intp)
    bent_owners = terms.repeat([smooth.spline.values.shape[1] for smooth in smooths])
    owners = np.append(column_terms(layout), bent_owners)
    basis = with_curves(straight, curves(smooths, data.x), layout.intercept)
    penalised = np.append(np.full(len(straight.kept), -1), bent_owners) == terms[:, None]
    ridge, start = choose_penalties(basis.z, response, penalised.astype(float))
    solution = maximise(basis.z, response, start, ridge)

    labels = tuple(term.label for term in layout.terms)
    names = column_names(layout) + tuple(labels[term] for term in bent_owners)
    note_fit_problems(names, layout.intercept, basis, solution, response)
    model = fitted_regression(data, response, names, basis, solution)
    edf = 1 - ridge * (solution.root**2).sum(axis=1)
    design = np.column_stack([np.ones((len(data), int(layout.intercept))), data.x.design])
    means = np.append(design.mean(axis=0), basis.centre[design.shape[1] :]) * np.isin(owners, terms)
    columns = np.vstack([design.T[straight.kept], basis.z[len(straight.kept) :]])
    columns[: len(straight.kept)] -= means[straight.kept, None]
    members = owners[basis.kept] == np.arange(len(labels))[:, None]
    ranks = np.ceil(members @ edf - 0.05).astype(np.intp)
    walds = [
        wald(cross_products(columns[own], data.weights), model.coefficients[0, own], model.root[own], rank)
        for own, rank in zip(members, ranks)
    ]
    return Additive(
        **vars(model),
        smooths=smooths,
        owners=owners,
        means=means,
        edf=edf,
        labels=labels,
        walds=np.array(walds),
        ranks=ranks,
    )

"""This module defines the `gam` learner, which fits generalised additive models."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.params import Choice
from slang.data.table import Array
from slang.formula.frame import Data, Frame
from slang.formula.layout import Layout
from slang.models.learner import Learner
from slang.models.linear.additive import Additive, Smooth, added_columns
from slang.models.linear.basis import ColumnBasis, cross_products, dense, independent_columns
from slang.models.linear.families import GlmResponse
from slang.models.linear.glm import resolve_family
from slang.models.linear.lm import WEIGHTS
from slang.models.linear.model import column_names, column_terms
from slang.models.linear.newton import maximise
from slang.models.linear.outcome import fitted_regression, note_fit_problems
from slang.models.linear.products import Product, make_products, product_terms, product_width
from slang.models.linear.smooth_tests import wald
from slang.models.linear.smoothness import choose_penalties
from slang.models.linear.splines import BASIS_SIZE, Spline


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


def _penalties(smooths: tuple[Smooth, ...], products: tuple[Product, ...], straight: int) -> Array:
    """Return a row for each penalty, with the roughness of each column. The `straight` first have none."""
    blocks = [np.ones((1, each.spline.values.shape[1])) for each in smooths]
    blocks += [each.penalties[:, each.bent] for each in products]
    ends = np.cumsum([straight, *(each.shape[1] for each in blocks)])
    rows = [
        np.pad(each, ((0, 0), (start, ends[-1] - end))) for each, start, end in zip(blocks, ends, ends[1:])
    ]
    return np.vstack([np.zeros((0, ends[-1])), *rows])


def resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    if len(data.classes) > 2:
        message = f"`gam` takes numbers or two classes, but the target has {len(data.classes):,} classes."
        raise SlangError(message, "Use `glm` with `ns()` terms, `rf` or `boost`.")
    if not (terms := smoothed(data.x.layout)) and not product_terms(data.x.layout):
        note("With no `s()` term in the formula, `gam` is a plain linear model.")
    width = sum(max(data.x.variables[index].smooth, BASIS_SIZE) for index in terms.values())
    width += data.x.layout.width + product_width(data.x.layout)
    limits.check_matrix("The model matrix", max(len(data), width), width, "Use fewer or smaller smooths.")
    if product_terms(data.x.layout) and data.x.layout.width + product_width(data.x.layout) > 2 * len(data):
        raise SlangError(f"The smooths have too many columns for {len(data):,} rows.", "Lower their `k`.")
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
        "method": Choice("How the smoothness is chosen.", "GCV.Cp", words=("GCV.Cp", "REML")),
    },
    missing="complete",
    intercept=True,
    accepts=("s", "te", "offset"),
    resolve_params=resolve_params,
    summary=("coef", "glance"),
    effort=30,
    example='data("mtcars")\nmpg ~ s(hp) + s(wt) | gam | coef; anova',
)
def gam(data: Data, rng: np.random.Generator, family: str, weights: str | None, method: str) -> Additive:
    """Fits an additive model, much as mgcv's `gam` does. The data decide how smooth each `s(x)` term is."""
    layout, response = data.x.layout, GlmResponse.of(data, family)
    smooths, products = make_smooths(data.x), make_products(data.x)
    labels = (*(term.label for term in layout.terms), *(each.label for each in products))
    terms = [*(smooth.term for smooth in smooths), *range(len(layout.terms), len(labels))]
    lines, curves = added_columns(smooths, products, data.x)
    added = np.repeat(
        np.array(terms[len(smooths) :] + terms, np.intp), [each.shape[1] for each in lines + curves]
    )
    owners = np.append(column_terms(layout), added)
    names = column_names(layout) + tuple(labels[term] for term in added)

    design = np.column_stack([np.ones((len(data), int(layout.intercept))), data.x.design, *lines])
    straight = independent_columns(design[:, int(layout.intercept) :], layout.intercept, data.weights)
    basis, count = with_curves(straight, curves, layout.intercept), len(straight.kept)
    ridge, start = choose_penalties(basis.z, response, _penalties(smooths, products, count), method == "REML")
    solution = maximise(basis.z, response, start, ridge)
    note_fit_problems(names, layout.intercept, basis, solution, response, len(column_names(layout)))
    model = fitted_regression(data, response, names, basis, solution)

    # The products are centred already, so only the plain smooths have means to take away.
    means = np.append(design.mean(axis=0), basis.centre[design.shape[1] :])
    means[~np.isin(owners, terms[: len(smooths)])] = 0
    columns = np.vstack([design.T[straight.kept], *(each.T for each in curves)]) - means[basis.kept, None]
    information = response.weights * response.family.variance(response.family.mean(solution.eta))[0]
    influence = np.eye(len(ridge)) - solution.root @ solution.root.T * ridge
    members = owners[basis.kept] == np.arange(len(labels))[:, None]
    ranks = (members @ (2 * influence - influence @ influence).diagonal()).round(6)
    ranks = ranks.clip(members.any(axis=1), members.sum(axis=1))
    tests = [
        wald(cross_products(columns[own], information), model.coefficients[0, own], model.root[own], rank)
        for own, rank in zip(members, ranks)
    ]
    walds, crosses = np.reshape(tests, (-1, 2)).T
    return Additive(
        **vars(model),
        smooths=smooths,
        owners=owners,
        means=means,
        edf=influence.diagonal().copy(),
        labels=labels,
        walds=walds,
        ranks=ranks,
        crosses=crosses,
        products=products,
    )

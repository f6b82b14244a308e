from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slang import limits
from slang.data.table import Array, Table
from slang.errors import SlangError
from slang.formula.frame import Data, Frame
from slang.formula.layout import Layout
from slang.learners import Learner
from slang.learners.glm import settle_family
from slang.learners.lm import WEIGHTS
from slang.linear.basis import cross_products, dense, independent_columns
from slang.linear.families import Response
from slang.linear.inference import p_value, ratio
from slang.linear.model import Regression, column_names, fitted_regression, remark
from slang.linear.newton import maximise
from slang.linear.smoothness import choose_penalties
from slang.linear.splines import Spline
from slang.notes import note
from slang.params import Choice

BASIS_SIZE = 10
LARGEST_BASIS = 1000


@dataclass(frozen=True, eq=False)
class Smooth:
    term: int
    variable: int
    spline: Spline


@dataclass(frozen=True, eq=False)
class Additive(Regression):
    """Its columns are the formula's own, which hold the straight part of each smooth, then the smooths'
    curves. `owners` has each column's term (-1 for the intercept), `edf` each kept one's degrees of freedom.
    `labels` names the terms."""

    smooths: tuple[Smooth, ...]
    labels: tuple[str, ...]
    owners: Array
    edf: Array

    def design(self, x: Frame) -> Array:
        return np.column_stack([x.design, *curves(self.smooths, x)])

    @property
    def parameters(self) -> float:
        return float(self.edf.sum())

    def coef(self) -> Table:
        """The ordinary coefficients, then a row for each smooth with its effective degrees of freedom."""
        terms = [smooth.term for smooth in self.smooths]
        ordinary = super().coef().take(np.flatnonzero(~np.isin(self.owners, terms)))
        edf = [self.edf[self.owners[self.kept] == term].sum() for term in terms]
        smooth = Table.of({"term": [self.labels[term] for term in terms], "edf": edf})
        return Table.concat([ordinary, smooth]) if terms else ordinary

    def anova(self, data: Data) -> Table:
        """Wald tests of each term, given all the others. A smooth is tested in as many of its leading
        directions as it has degrees of freedom, so its p-value is approximate."""
        columns = self._centred(self.design(data.x)).T
        rows = []
        for term, label in enumerate(self.labels):
            own = self.owners[self.kept] == term
            edf = self.edf[own].sum()
            sizes, turn = np.linalg.eigh(cross_products(columns[own], data.weights))
            shape = np.sqrt(sizes.clip(0))[:, None] * turn.T
            directions, spreads, _ = np.linalg.svd(shape @ self.root[own], full_matrices=False)
            rank = int(np.ceil(edf - 0.05))
            scores = ratio((shape @ self.coefficients[0, own] @ directions)[:rank], spreads[:rank])
            statistic = ratio((scores**2).sum(), self.dispersion * (rank if self.test_df else rank > 0))
            chance = p_value(statistic, rank, self.test_df)
            rows.append({"term": label, "df": edf, "statistic": float(statistic), "p_value": float(chance)})
        return Table.from_rows([*rows, {"term": "Residuals", "df": self.residual_df}])


def curves(smooths: tuple[Smooth, ...], x: Frame) -> list[Array]:
    return [smooth.spline.at(x.values[:, smooth.variable]) for smooth in smooths]


def smoothed(layout: Layout) -> dict[int, int]:
    """The variable of each `s()` term, by the term's position."""
    found = {}
    for position, term in enumerate(layout.terms):
        for index in (part[0] for part in term.parts if layout.variables[part[0]].smooth):
            variable = layout.variables[index]
            if len(term.parts) > 1:
                raise SlangError(f"A smooth cannot be part of an interaction, as in `{term.label}`.")
            if variable.levels:
                raise SlangError(f"`{term.label}` needs numbers.", "Leave a factor outside `s()`.")
            if variable.smooth != -1 and not 3 <= variable.smooth <= LARGEST_BASIS:
                raise SlangError(f"`k` must be from 3 to {LARGEST_BASIS:,} in `{term.label}`.")
            found[position] = index
    return found


def make_smooths(x: Frame) -> tuple[Smooth, ...]:
    """Each basis is as large as asked, if the distinct values allow and the rows outnumber the columns."""
    terms = smoothed(x.layout)
    room = 2 + (len(x) - x.layout.width - 2) // max(len(terms), 1)
    smooths = []
    for term, index in terms.items():
        distinct, asked = np.unique(x.values[:, index]), x.variables[index].smooth
        wanted = asked if asked > 0 else BASIS_SIZE
        size = min(wanted, len(distinct), room)
        if size < wanted:
            note("Too few rows or distinct values for the full basis of", [x.layout.terms[term].label])
        if size > 2:
            smooths.append(Smooth(term, index, Spline.of(distinct, size)))
    return tuple(smooths)


def settle(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    if len(data.classes) > 2:
        message = f"`gam` takes numbers or two classes, but the target has {len(data.classes):,} classes."
        raise SlangError(message, "Use `glm` with `ns()` terms, `rf` or `boost`.")
    if not (terms := smoothed(data.x.layout)):
        note("With no `s()` term in the formula, `gam` is a plain linear model.")
    width = sum(max(data.x.variables[index].smooth, BASIS_SIZE) for index in terms.values())
    limits.check_matrix(
        "The model matrix", len(data), data.x.layout.width + width, "Use fewer or smaller smooths."
    )
    return settle_family(data, params)


@Learner(
    model=Additive,
    params={
        "family": Choice(
            "The target's distribution. Absent: binomial for two classes, else gaussian.",
            None,
            words=("gaussian", "binomial", "poisson"),
        ),
        "weights": WEIGHTS,
    },
    accepts=("s", "offset"),
    settle=settle,
    summary=("coef", "glance"),
    effort=30,
    example='data("mtcars")\nmpg ~ s(hp) + s(wt) | gam | coef; anova',
)
def gam(data: Data, rng: np.random.Generator, family: str, weights: str | None) -> Additive:
    """An additive model whose `s(x)` terms are as smooth as the data suggest, close to mgcv's `gam`."""
    layout, response = data.x.layout, Response.of(data, family)
    straight = independent_columns(data.x.design, layout.intercept, data.weights)
    names = column_names(layout)
    smooths = make_smooths(data.x)
    bent = np.column_stack([np.empty((len(data), 0)), *curves(smooths, data.x)]).T
    means = bent.mean(axis=1)
    z = np.vstack([dense(straight.z), bent - means[:, None] * layout.intercept])
    terms = np.array([smooth.term for smooth in smooths], np.intp)
    bent_owners = terms.repeat([smooth.spline.values.shape[1] for smooth in smooths])
    penalised = np.append(np.full(len(straight.kept), -1), bent_owners) == terms[:, None]
    ridge, start = choose_penalties(z, response, penalised.astype(float))
    solution = maximise(z, response, start, ridge)

    mixing = np.eye(len(z))
    mixing[:, : len(straight.kept)][: len(straight.kept)] = straight.unmixed(np.eye(len(straight.kept)))
    basis = replace(
        straight,
        z=z,
        kept=np.append(straight.kept, len(names) + np.arange(len(bent))),
        centre=np.append(straight.centre, means * layout.intercept),
        mixing=mixing,
    )
    labels = tuple(term.label for term in layout.terms)
    names += tuple(labels[term] for term in bent_owners)
    remark(names, layout.intercept, basis, solution, response)
    return Additive(
        **vars(fitted_regression(data, response, names, basis, solution)),
        smooths=smooths,
        labels=labels,
        owners=np.concatenate([np.full(int(layout.intercept), -1), layout.design_terms, bent_owners]),
        edf=1 - ridge * (solution.root**2).sum(axis=1),
    )

"""This module defines the `step` learner, which selects the terms of a regression stepwise."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from slang.core.errors import SlangError
from slang.core.parallel import checkpoint, parallel_map
from slang.core.params import Choice, Number
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.formula.layout import Layout, Term
from slang.models import abilities
from slang.models.learner import Learner
from slang.models.linear.basis import ColumnBasis, centred, dense, independent_columns
from slang.models.linear.families import GAUSSIAN, GlmResponse
from slang.models.linear.floors import Floors
from slang.models.linear.glm import LINKED_FAMILY, resolve_family
from slang.models.linear.lm import SUBSET, WEIGHTS
from slang.models.linear.model import Regression, column_terms
from slang.models.linear.newton import Solution, condensed, solve
from slang.models.linear.regress import regress

FITS_AT_ONCE = 8


@stored("step")
@dataclass(frozen=True, eq=False)
class Stepwise(Regression):
    """`Stepwise` is a regression on the `terms` that a stepwise search chose.

    `changes` records what each step did, and `criteria` the AIC after it.
    """

    terms: tuple[Term, ...]
    changes: tuple[str, ...]
    criteria: Array

    def layout(self, x: Frame) -> Layout:
        return x.layout.with_terms(self.terms)

    def design(self, x: Frame) -> Array:
        return self.layout(x).design(x.values)

    @abilities.path
    def path(self) -> Table:
        return Table.of({"step": np.arange(len(self.changes)), "change": self.changes, "aic": self.criteria})


class SubsetFit(NamedTuple):
    """A `SubsetFit` is the fit of one subset of the terms. `widths` counts each term's columns."""

    terms: list[int]
    widths: list[int]
    basis: ColumnBasis
    solution: Solution


class TermSearch:
    """A `TermSearch` fits subsets of a formula's terms, taking their columns from one matrix if it can."""

    def __init__(self, data: Data, family: str, k: float) -> None:
        self.data, self.layout, self.k = data, data.x.layout, k
        self.response = GlmResponse.of(data, family)
        self.is_gaussian, self.rows = self.response.family is GAUSSIAN, self.response.rows
        self.parts = [set(term.parts) for term in self.layout.terms]
        self.owners = column_terms(self.layout)
        z = dense(centred(data.x.design, self.layout.intercept, data.weights)[0])
        self.z, self.z_response = condensed(z, self.response) if self.is_gaussian else (z, self.response)
        # How a factor is coded can depend on the other terms.
        self.may_recode = any(variable.levels for variable in self.layout.variables) and (
            not self.layout.intercept or any(len(parts) > 1 for parts in self.parts)
        )
        # The deviance that each term's dropping left. It is a floor for as long as terms only leave.
        self.left_by: dict[int, float] = {}

    def layout_of(self, terms: list[int]) -> Layout:
        return self.layout.with_terms(self.layout.terms[term] for term in terms)

    def fit(self, terms: list[int], start: Array | None = None) -> SubsetFit:
        checkpoint()
        widths = [self.layout.term_widths[term] for term in terms]
        if self.may_recode and (layout := self.layout_of(terms)).term_widths != widths:
            design = layout.design(self.data.x.values)
            basis = independent_columns(design, layout.intercept, self.data.weights)
            return SubsetFit(terms, layout.term_widths, basis, solve(basis, self.response))
        wanted = np.zeros(len(self.parts) + 1, bool)
        wanted[[*terms, -1]] = True
        weights = None if self.is_gaussian else self.data.weights
        basis = independent_columns(self.z[wanted[self.owners]].T, False, weights)
        return SubsetFit(terms, widths, basis, solve(basis, self.z_response, start))

    def criterion(self, parameters: int, deviance: float) -> float:
        """Return R's `extractAIC`. Where the dispersion is known it differs from that by a constant."""
        family, response = self.response.family, self.response
        if family.is_dispersed and not self.is_gaussian:
            return self.k * parameters - 2 * family.log_likelihood(response.y, response.weights, deviance) + 2
        if not self.is_gaussian:
            return deviance + self.k * parameters
        rows = self.rows
        return (rows * math.log(deviance / rows) if deviance > 0 else -math.inf) + self.k * parameters

    def droppable(self, terms: list[int]) -> list[int]:
        products = [self.parts[term] for term in terms if len(self.parts[term]) > 1]
        return [term for term in terms if not any(self.parts[term] < other for other in products)]

    def addable(self, terms: list[int]) -> list[int]:
        absent = sorted(set(range(len(self.parts))) - set(terms))
        return [
            term
            for term in absent
            if len(self.parts[term]) == 1 or not any(self.parts[other] < self.parts[term] for other in absent)
        ]

    def score(self, fit: SubsetFit) -> float:
        return self.criterion(fit.solution.coefficients.size, fit.solution.deviance)

    def floors(self, now: SubsetFit, terms: list[int]) -> list[float]:
        """Return for each of `terms` a floor for the criterion after adding or dropping it."""
        floors = dict.fromkeys(terms, -math.inf)
        is_plain = len(now.basis.kept) == self.layout.intercept + sum(now.widths) and now.basis.mixing is None
        is_plain &= not self.may_recode or (
            self.layout.intercept and now.widths == [self.layout.term_widths[term] for term in now.terms]
        )
        if not (is_plain and len(now.basis.kept) and Floors.exist_for(self.z_response, now.solution)):
            return list(floors.values())
        bounds = Floors(dense(now.basis.z), self.z_response, now.solution)
        equations, size = now.solution.coefficients.shape
        if floors.keys() & now.terms:
            for term, width, deviance in zip(now.terms, now.widths, bounds.without(now.widths).tolist()):
                floors[term] = self.criterion(equations * (size - width), deviance) if width else -math.inf
        if absent := sorted(term for term in set(terms) - set(now.terms) if not self.recodes(now, term)):
            widths = [self.layout.term_widths[term] for term in absent]
            deviances = bounds.joined_by(self.z[np.isin(self.owners, absent)], widths)
            for term, width, deviance in zip(absent, widths, deviances.tolist()):
                floors[term] = self.criterion(equations * (size + width), deviance)
        return [floors[term] for term in terms]

    def recodes(self, now: SubsetFit, term: int) -> bool:
        if not self.may_recode:
            return False
        terms = toggled(now.terms, term)
        return self.layout_of(terms).term_widths != [self.layout.term_widths[each] for each in terms]

    def best_change(self, now: SubsetFit, direction: str) -> tuple[int, SubsetFit] | None:
        """Return the best term to add or drop, and the fit after that. It fits only those that could win."""
        size = now.solution.coefficients.size
        drops = self.droppable(now.terms) if direction != "forward" else []
        terms = drops[::-1] + (self.addable(now.terms) if direction != "backward" else [])
        # Probabilities that have run off to 0 or 1 are a poor start for another model.
        start = None if self.is_gaussian else now.solution.eta
        if self.response.family.links[0] == "logit":
            start = now.solution.eta.clip(-4, 4)
        best, chosen = (self.score(now) - 1e-7, False, -1), None
        floors = dict(zip(terms, self.floors(now, terms)))
        for term in self.left_by.keys() & drops:
            fewest = size - len(now.solution.coefficients) * self.layout.term_widths[term]
            floors[term] = max(floors[term], self.criterion(fewest, self.left_by[term]) - 1e-3)
        waiting = sorted(zip(floors.values(), terms), key=lambda each: each[0])
        while waiting and waiting[0][0] <= best[0]:
            count = 1 if self.is_gaussian or waiting[0][0] > -math.inf else FITS_AT_ONCE
            some, waiting = [term for floor, term in waiting[:count] if floor <= best[0]], waiting[count:]
            fits = parallel_map(lambda term: self.fit(toggled(now.terms, term), start), some)
            for term, fit in zip(some, fits):
                adds, parameters = term not in drops, fit.solution.coefficients.size
                if not adds and parameters == size:
                    return term, fit
                if not (adds or self.may_recode) and fit.solution.converged:
                    self.left_by[term] = fit.solution.deviance
                # With no residual left, the criterion would be minus infinity.
                is_allowed = not adds or size < parameters < self.response.y.size
                if is_allowed and (rank := (self.score(fit), adds, term)) < best:
                    best, chosen = rank, (term, fit)
        if chosen and chosen[0] not in drops:
            self.left_by.clear()
        return chosen


def toggled(terms: list[int], term: int) -> list[int]:
    return sorted(set(terms) ^ {term})


def resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    size = data.x.layout.width + data.x.layout.intercept
    if params["direction"] != "forward" and size >= len(data):
        raise SlangError(
            f"`step` cannot start from {size:,} coefficients on {len(data):,} rows.",
            'Use `step(direction="forward")` or `lasso`.',
        )
    if (params["family"] or "").startswith("quasi"):
        raise SlangError("A quasi family has no AIC for `step` to choose by.", "Test its terms with `drop1`.")
    return resolve_family(data, params)


@Learner(
    model=Stepwise,
    params={
        "direction": Choice(
            '"backward" and "both" start from the whole formula, "forward" from the intercept.',
            "backward",
            words=("backward", "both", "forward"),
        ),
        "k": Number(
            "The penalty for each coefficient: 2 gives AIC, the log of the rows gives BIC.", 2.0, low=0
        ),
        "family": LINKED_FAMILY,
        "weights": WEIGHTS,
        "subset": SUBSET,
    },
    missing="complete",
    intercept=True,
    accepts=("offset",),
    resolve_params=resolve_params,
    summary=("coef", "glance"),
    effort=30,
    example='data("mtcars")\nmpg ~ . | step | coef; path',
)
def step(
    data: Data,
    rng: np.random.Generator,
    direction: str,
    k: float,
    family: str,
    weights: str | None,
    subset: Any,
) -> Stepwise:
    """Chooses the terms of an `lm` or `glm` one at a time by AIC, as R's `step` does."""
    search = TermSearch(data, family, k)
    now = search.fit([] if direction == "forward" else list(range(len(search.parts))))
    changes, criteria = ["(start)"], []
    visited = set()
    while True:
        visited.add(tuple(now.terms))
        criteria.append(search.score(now))
        change = search.best_change(now, direction)
        if change is None or tuple(change[1].terms) in visited:
            break
        term, now = change
        changes.append(f"{'add' if term in now.terms else 'drop'} {search.layout.terms[term].label}")
    layout = search.layout_of(now.terms)
    model = regress(replace(data, x=replace(data.x, layout=layout)), family)
    constant = 0 if search.response.family.is_dispersed else -2 * model.log_likelihood - model.deviance
    return Stepwise(
        **vars(model), terms=layout.terms, changes=tuple(changes), criteria=np.array(criteria) + constant
    )

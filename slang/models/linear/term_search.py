"""This module finds the term that a stepwise search should add or drop next, with few refits."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from slang.core.parallel import checkpoint, parallel_map
from slang.data.table import Array
from slang.formula.frame import Data
from slang.formula.layout import Layout
from slang.models.linear.basis import centred, dense, independent_columns
from slang.models.linear.dropping import solve_without, with_root
from slang.models.linear.families import GAUSSIAN, GlmResponse
from slang.models.linear.floors import Floors
from slang.models.linear.model import column_terms
from slang.models.linear.newton import Solution, condensed, solve

FITS_AT_ONCE, FLOORS_AT_ONCE = 8, 16
# Where the dispersion is 1, a fit that has not quite converged may be this far above its least deviance.
NEGLIGIBLE = 1e-3
# While the classes are separated, every term is tried only if there are no more than this.
MOST_TIES = 50


class SubsetFit(NamedTuple):
    """A `SubsetFit` is the fit of one subset of the terms.

    Its columns `z` are the rows `kept` of the search's matrix, or None if they were recoded or mixed.
    `tangled` has the terms that are aliased, in whole or in part, or that make another so.
    """

    terms: list[int]
    solution: Solution
    z: Array | None = None
    kept: Array = np.arange(0)
    tangled: frozenset[int] = frozenset()


class TermSearch:
    """A `TermSearch` fits subsets of a formula's terms, taking their columns from one matrix if it can."""

    def __init__(self, data: Data, family: str, k: float) -> None:
        self.data, self.layout, self.k = data, data.x.layout, k
        self.response = GlmResponse.of(data, family)
        self.is_gaussian, self.rows = self.response.family is GAUSSIAN, self.response.rows
        self.holds_dispersion = self.response.family.is_dispersed and self.response.family.name != "gaussian"
        self.parts = [set(term.parts) for term in self.layout.terms]
        self.owners = column_terms(self.layout)
        z = dense(centred(data.x.design, self.layout.intercept, data.weights)[0])
        self.z, self.z_response = condensed(z, self.response) if self.is_gaussian else (z, self.response)
        # How a factor is coded can depend on the other terms.
        self.may_recode = any(variable.levels for variable in self.layout.variables) and (
            not self.layout.intercept or any(len(parts) > 1 for parts in self.parts)
        )
        # A floor for the deviance after adding or dropping each term. It holds while terms only leave.
        self.known: dict[int, float] = {}

    def layout_of(self, terms: list[int]) -> Layout:
        return self.layout.with_terms(self.layout.terms[term] for term in terms)

    def widths(self, terms: list[int]) -> list[int]:
        return [self.layout.term_widths[term] for term in terms]

    def fit(self, terms: list[int], start: Array | None = None) -> SubsetFit:
        checkpoint()
        if self.may_recode and (layout := self.layout_of(terms)).term_widths != self.widths(terms):
            design = layout.design(self.data.x.values)
            basis = independent_columns(design, layout.intercept, self.data.weights)
            return SubsetFit(terms, solve(basis, self.response))
        wanted = np.flatnonzero(np.isin(self.owners, [-1, *terms]))
        basis = independent_columns(self.z[wanted].T, False, None if self.is_gaussian else self.data.weights)
        solution, kept = solve(basis, self.z_response, start), wanted[basis.kept]
        if basis.mixing is not None or not len(kept):
            return SubsetFit(terms, solution)
        z, aliased, weights = dense(basis.z), np.delete(wanted, basis.kept), self.z_response.weights
        slopes = (self.z[aliased] * weights) @ z.T @ basis.whitener @ basis.whitener.T
        is_used = slopes**2 * (z**2 @ weights) > 1e-16 * (self.z[aliased] ** 2 @ weights)[:, None]
        tangled = self.owners[np.append(aliased, kept[is_used.any(axis=0)])]
        return SubsetFit(terms, solution, z, kept, frozenset(tangled.tolist()))

    def refit(self, now: SubsetFit, term: int, quickly: bool = True) -> SubsetFit:
        """Fit with `term` added or dropped. A fit that was made `quickly` lacks its `z` and its root."""
        terms, whole = toggled(now.terms, term), now.solution
        # Separated classes have no best fit. Only from R's own start do the fits stop where R's do.
        if self.is_gaussian or self.separates(now):
            return self.fit(terms)
        if quickly and now.z is not None and term in now.terms and self.is_simple(now, term):
            dropped = np.flatnonzero(self.owners[now.kept] == term)
            if found := solve_without(now.z, self.response, whole, dropped):
                return SubsetFit(terms, found, None, np.delete(now.kept, dropped), now.tangled)
        # Probabilities that have run off to 0 or 1 are a poor start for another model.
        is_share = self.response.family.links[0] == "logit"
        return self.fit(terms, whole.eta.clip(-4, 4) if is_share else whole.eta)

    def separates(self, fit: SubsetFit) -> bool:
        return self.response.family.is_bounded and fit.solution.deviance < NEGLIGIBLE

    def criterion(self, parameters: int, deviance: float) -> float:
        """Return R's `extractAIC`. Where the dispersion is known it differs from that by a constant."""
        family, response = self.response.family, self.response
        if family.is_dispersed and not self.is_gaussian:
            return self.k * parameters - 2 * family.log_likelihood(response.y, response.weights, deviance) + 2
        if not self.is_gaussian:
            return deviance + self.k * parameters
        rows = self.rows
        return (rows * math.log(deviance / rows) if deviance > 0 else -math.inf) + self.k * parameters

    def criterion_near(self, now: SubsetFit) -> Callable[[int, float], float]:
        """Return the criterion by which R compares the changes to `now`."""
        if not self.holds_dispersion:
            return self.criterion
        spare = max(self.rows - now.solution.coefficients.size, 1)
        dispersion = self.response.pearson(now.solution.eta) / spare or 1.0
        return lambda parameters, deviance: deviance / dispersion + self.k * parameters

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

    def floors(self, now: SubsetFit, terms: list[int]) -> dict[int, float]:
        """Return a floor for the deviance after adding or dropping each of `terms` that has one."""
        if now.z is None or not Floors.exist_for(self.z_response, now.solution):
            return {}
        bounds, present = Floors(now.z, self.z_response, now.solution), set(now.terms)
        terms = [term for term in terms if self.is_simple(now, term)]
        drops = [term for term in terms if term in present]
        adds = [term for term in terms if term not in present]
        dropped = bounds.without(np.searchsorted(self.owners[now.kept], drops), self.widths(drops))
        added = bounds.joined_by(self.z, np.searchsorted(self.owners, adds), self.widths(adds))
        return dict(zip(drops + adds, dropped.tolist() + added.tolist()))

    def is_simple(self, now: SubsetFit, term: int) -> bool:
        """Tell whether adding or dropping a term leaves the other terms' columns as they are."""
        if term in now.tangled:
            return False
        if not self.may_recode:
            return True
        terms = toggled(now.terms, term)
        return self.layout_of(terms).term_widths == self.widths(terms)

    def best_change(self, now: SubsetFit, direction: str) -> tuple[int, SubsetFit] | None:
        """Return the best term to add or drop, and the fit after that. It fits only those that could win.

        The term with the lowest floor goes next. It gets a new floor if its own is old, and else a fit.
        """
        equations, size = len(now.solution.coefficients), now.solution.coefficients.size
        drops = self.droppable(now.terms) if direction != "forward" else []
        if len(drops) > MOST_TIES and self.separates(now) and (found := self.needless(now, drops)):
            return self.taken(now, *found)
        waiting = drops[::-1] + (self.addable(now.terms) if direction != "backward" else [])
        present, old = set(now.terms), set(waiting)
        slack, criterion = 0 if self.response.family.is_dispersed else NEGLIGIBLE, self.criterion_near(now)

        def floor(term: int) -> float:
            change = equations * self.layout.term_widths[term]
            if not change or self.known.get(term, -math.inf) == -math.inf:
                return -math.inf
            return criterion(size - change if term in present else size + change, self.known[term])

        best, chosen = (criterion(size, now.solution.deviance) - 1e-7, False, -1), None
        floors = {term: floor(term) for term in waiting}
        while waiting := [term for term in waiting if floors[term] <= best[0]]:
            waiting.sort(key=floors.__getitem__)
            unbounded = [term for term in waiting if floors[term] == -math.inf]
            if waiting[0] in old:
                some = [term for term in waiting if term in old][: max(len(unbounded), FLOORS_AT_ONCE)]
                for term, deviance in self.floors(now, some).items():
                    self.known[term] = max(deviance, self.known.get(term, deviance))
                    floors[term] = floor(term)
                old.difference_update(some)
                continue
            some = waiting[: 1 if self.is_gaussian or not unbounded else min(len(unbounded), FITS_AT_ONCE)]
            del waiting[: len(some)]
            for term, fit in zip(some, parallel_map(lambda term: self.refit(now, term), some)):
                adds, parameters = term not in present, fit.solution.coefficients.size
                if not adds and parameters == size:
                    return self.taken(now, term, fit)
                if not adds and fit.solution.converged:
                    self.known[term] = fit.solution.deviance * (1 - 1e-6) - slack
                # With no residual left, the criterion would be minus infinity.
                is_allowed = not adds or size < parameters < self.response.y.size
                if is_allowed and (rank := (criterion(parameters, fit.solution.deviance), adds, term)) < best:
                    best, chosen = rank, (term, fit)
        return chosen and self.taken(now, *chosen)

    def needless(self, now: SubsetFit, drops: list[int]) -> tuple[int, SubsetFit] | None:
        """Return the widest and then weakest term without which the classes stay separated, and that fit.

        All such terms of one width tie, and R would fit every one to choose by where its iterations stop.
        """
        strengths = np.zeros(len(self.parts) + 1)
        if now.z is not None:
            effects = (now.solution.coefficients**2).sum(axis=0) * np.vecdot(now.z, now.z)
            np.add.at(strengths, self.owners[now.kept], effects)
        for term in sorted(drops, key=lambda term: (-self.layout.term_widths[term], strengths[term], -term)):
            if self.known.get(term, 0) <= 0:
                if self.separates(fit := self.fit(toggled(now.terms, term))):
                    return term, fit
                self.known[term] = fit.solution.deviance - NEGLIGIBLE if fit.solution.converged else -math.inf
        return None

    def taken(self, now: SubsetFit, term: int, fit: SubsetFit) -> tuple[int, SubsetFit]:
        """Forget the floors that this change voids, and give a quick refit its columns and its root."""
        self.known.pop(term, None)
        if self.may_recode or term in fit.terms:
            self.known.clear()
        if len(fit.solution.root) == fit.solution.coefficients.size:
            return term, fit
        if solution := with_root(z := self.z[fit.kept], self.response, fit.solution):
            return term, fit._replace(z=z, solution=solution)
        return term, self.refit(now, term, quickly=False)


def toggled(terms: list[int], term: int) -> list[int]:
    return sorted(set(terms) ^ {term})

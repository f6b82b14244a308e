"""This module defines regressions that absorb factors: those in `fe()`, or one with very many levels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from slang.core.errors import SlangError, counted
from slang.core.notes import note
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.formula.layout import Layout
from slang.models import abilities
from slang.models.estimates import Estimates
from slang.models.linear.families import GAUSSIAN, GlmResponse
from slang.models.linear.inference import ratio, wald_columns
from slang.models.linear.model import Regression, column_names
from slang.models.linear.outcome import note_aliased, null_deviance
from slang.models.linear.refits import Refits
from slang.models.linear.sandwich import Sandwich
from slang.models.linear.within import WithinFit, solve_within

# Past this, a factor's columns take seconds to solve for, and the time grows as the cube.
MANY_LEVELS = 1000


@stored("glm.absorbed")
@dataclass(frozen=True, eq=False)
class Absorbed(Regression):
    """`Absorbed` is a regression with `effects` for the levels of the variables `factors`.

    The coefficients are those of the other terms. `rank` counts the free effects. For the first factor,
    `totals` has each level's weight and `means` its means of the kept columns. `term` is that factor's place
    among the terms if it was written plainly, and then `all_names` has every coefficient's name.
    `within_deviance` is the deviance of the effects alone.
    """

    factors: tuple[int, ...]
    effects: tuple[Array, ...]
    rank: int
    totals: Array
    means: Array
    term: int | None
    all_names: tuple[str, ...]
    within_deviance: float

    def design(self, x: Frame) -> Array:
        return slopes_layout(self.layout(x), self.term).design(x.values)

    def eta(self, x: Frame) -> Array:
        effects = (each[codes] for each, codes in zip(self.effects, level_codes(x, self.factors)))
        return super().eta(x) + sum(effects)

    def unit_variances(self, x: Frame, robust: bool = False) -> Array:
        if len(self.factors) > 1 or robust:
            return np.full(len(x), np.nan)
        (codes,) = level_codes(x, self.factors)
        within = self.design(x)[:, self.kept] - self.means[codes]
        return ((within @ self.root) ** 2).sum(axis=1) + ratio(1, self.totals)[codes]

    @property
    def parameters(self) -> float:
        return self.coefficients.size + self.rank

    def baseline(self) -> tuple[float, float]:
        return (
            (self.within_deviance, self.rank) if self.term is None else (self.null_deviance, self.intercept)
        )

    def _uncentred(self, centred: Array, aliased: float) -> Array:
        raw = np.full((len(self.names), centred.shape[1]), aliased)
        raw[self.kept] = centred
        return raw

    def _eta(self, design: Array, offset: Array | None) -> Array:
        slopes = self._uncentred(self.coefficients.T, 0.0).T
        return slopes @ design.T + (0 if offset is None else offset)

    def refits(self, data: Data, layout: Layout) -> Refits:
        slopes = slopes_layout(layout, self.term)
        owners = np.array([layout.terms.index(term) for term in slopes.terms], np.intp)[slopes.design_terms]
        keys = range(-len(self.factors), 0) if self.term is None else [self.term]
        absorbed = dict(zip(keys, level_codes(data.x, self.factors)))
        return Refits(slopes.design(data.x.values), owners, self.intercept, self.response(data), absorbed)

    def response(self, data: Data) -> GlmResponse:
        response = super().response(data)
        return informative(response, level_codes(data.x, self.factors)) if self.term is None else response

    @abilities.estimates
    def estimates(self, data: Data) -> Estimates:
        estimates = super().estimates(data)
        return replace(estimates, layout=slopes_layout(estimates.layout, self.term))

    @abilities.profile
    def profile(self, data: Data, level: float) -> Array | None:
        return None

    @abilities.coef
    def coef(self) -> Table:
        slopes = super().coef()
        if self.term is None:
            return slopes
        values, means, variances = self.effects[0].copy(), self.means.copy(), ratio(1, self.totals)
        if self.intercept:  # The first level's effect is the intercept, and the others are measured from it.
            values[1:] -= values[0]
            means[1:] -= means[0]
            variances[1:] += variances[0]
        errors = np.sqrt(self.dispersion * (variances + ((means @ self.root) ** 2).sum(axis=1)))
        if self.robust is not None:
            errors[:] = np.nan
        tests = wald_columns(np.where(np.isnan(variances), np.nan, values), errors, self.test_df)
        is_slope = np.isin(self.all_names, self.names)
        order = np.concatenate([np.flatnonzero(is_slope), np.flatnonzero(~is_slope)])
        levels = Table.of({"term": [self.all_names[at] for at in order[len(slopes) :]], **tests})
        return Table.concat([slopes, levels]).take(np.argsort(order))

    @abilities.glance
    def glance(self) -> Table:
        table = super().glance()
        if self.term is not None or self.distribution is not GAUSSIAN:
            return table
        return table.with_columns({"within_r2": [1 - float(ratio(self.deviance, self.within_deviance))]})


def level_codes(x: Frame, factors: tuple[int, ...]) -> list[Array]:
    return [x.values[:, index].astype(np.intp) for index in factors]


def slopes_layout(layout: Layout, term: int | None) -> Layout:
    """Return the layout of the terms that keep their columns. The effects stand in for an intercept."""
    terms = tuple(each for position, each in enumerate(layout.terms) if position != term)
    return replace(layout, terms=terms, intercept=True)


def fixed_effects(layout: Layout) -> tuple[int, ...]:
    """Return the variables in `fe()` terms, from the most levels to the fewest."""
    found = (index for special in layout.specials if special.name == "fe" for index in special.variables)
    return tuple(sorted(found, key=lambda index: -len(layout.variables[index].levels)))


def large_term(layout: Layout) -> int | None:
    """Return the term of a factor with very many levels, if absorbing it changes no other term's columns."""
    sizes = [
        len(variable.levels) if len(term.parts) == 1 and not variable.ordered else 0
        for term in layout.terms
        for variable in [layout.variables[term.parts[0][0]]]
    ]
    if max(sizes, default=0) <= MANY_LEVELS or layout.contrasts != "treatment":
        return None
    position = sizes.index(max(sizes))
    others = slopes_layout(layout, position)
    is_crossed = any(layout.terms[position].parts[0] in term.parts for term in others.terms)
    is_coded_alike = others.width + max(sizes) == layout.width + layout.intercept
    spans = layout.intercept or layout.term_widths[position] == max(sizes)
    return position if is_coded_alike and spans and not is_crossed else None


def informative(response: GlmResponse, codes: list[Array]) -> GlmResponse:
    """Give no weight to the levels whose counts are all zero, which say nothing of the slopes."""
    if response.family is GAUSSIAN:
        return response
    has_counts = [(np.bincount(each, response.weights * response.y[0]) > 0)[each] for each in codes]
    return replace(response, weights=np.where(np.all(has_counts, axis=0), response.weights, 0))


def absorb(
    data: Data, layout: Layout, response: GlmResponse, term: int | None, sandwich: Sandwich | None
) -> Absorbed:
    """Fit a regression that absorbs its `fe()` terms, or else the plain factor that is its `term`."""
    factors = fixed_effects(layout) if term is None else layout.terms[term].parts[0]
    codes, slopes, family = level_codes(data.x, factors), slopes_layout(layout, term), response.family
    if term is None:
        rows, response = response.rows, informative(response, codes)
        if not response.rows:
            raise SlangError("Every count is zero, so there is nothing to fit.")
        if response.rows < rows:
            note(f"Left out {counted(rows - response.rows, 'row')} in `fe` levels whose counts are all zero.")
    found = solve_within(slopes.design(data.x.values), codes, response)
    note_aliased(slopes.design_names, found.kept, "the absorbed factors or earlier terms")
    if not found.converged:
        note("The fit did not converge, so its coefficients may be off.")
    elif (
        family.is_bounded and (family.variance(family.mean(found.eta))[0, response.weights > 0] < 1e-7).any()
    ):
        note("Some rows are fitted exactly, as in a level with no events, so some estimates are not finite.")
    if term is None and family is not GAUSSIAN:
        for effects, totals in zip(found.effects, found.groups.totals):
            effects[totals == 0] = family.link(np.zeros(1))
    rank, nothing = found.groups.rank, np.empty((len(data), 0))
    model = Absorbed(
        family=family.label,
        names=slopes.design_names,
        intercept=layout.intercept or term is None,
        kept=found.kept,
        centre=np.zeros(slopes.width),
        coefficients=found.coefficients[None],
        root=found.root,
        equations=(),
        positive=data.positive if data.classes else None,
        rows=response.rows,
        deviance=found.deviance,
        null_deviance=null_deviance(response, layout.intercept or term is None),
        log_likelihood=family.log_likelihood(response.y, response.weights, found.deviance),
        pearson=response.pearson(found.eta),
        theta=getattr(family, "theta", None),
        factors=factors,
        effects=tuple(found.effects),
        rank=rank,
        totals=found.groups.totals[0],
        means=found.means,
        term=term,
        all_names=() if term is None else column_names(layout),
        within_deviance=solve_within(nothing, codes, response).deviance if term is None else np.nan,
    )
    return model if sandwich is None else _with_sandwich(model, data, response, found, sandwich)


def _with_sandwich(
    model: Absorbed, data: Data, response: GlmResponse, found: WithinFit, sandwich: Sandwich
) -> Absorbed:
    groups, used, parameters = found.groups, response.weights > 0, model.parameters
    if sandwich.needs_leverage and len(groups.codes) > 1:
        raise SlangError(
            f"{sandwich.kind} errors need at most one `fe` term.", 'Use `se="HC1"` or `cluster`.'
        )
    if model.term is None:
        used, parameters = _counted(groups.codes, used, model.parameters, len(found.kept), sandwich)
    else:
        note(f"Over {MANY_LEVELS:,} levels get no robust errors. Write `fe(g)` to leave them out of `coef`.")
    scores = response.weights * response.family.derivatives(response.y, found.eta)[1][0]
    leverage = groups.weights * model.unit_variances(data.x) if sandwich.needs_leverage else None
    covariance = sandwich.covariance(
        found.z, found.root, scores, leverage, used, parameters, model.term is None
    )
    return replace(model, robust=covariance, errors=sandwich.label, clusters=sandwich.fewest(used))


def _counted(
    factors: Sequence[Array], used: Array, parameters: float, slopes: int, sandwich: Sandwich
) -> tuple[Array, float]:
    """Return the rows and the number of parameters that robust errors count, as fixest does.

    A row that is alone in its level is fitted exactly. Effects that are nested in a cluster cost nothing.
    """
    while (alone := used & np.any([(np.bincount(g, used) == 1)[g] for g in factors], axis=0)).any():
        used, parameters = used & ~alone, parameters - int(alone.sum())
    if clusters := sandwich.clusters.values():
        free = [codes for codes in factors if not any(_is_nested(codes, each) for each in clusters)]
        parameters = slopes + 1 + sum(int(np.count_nonzero(np.bincount(g, used))) - 1 for g in free)
    return used, parameters


def _is_nested(codes: Array, clusters: Array) -> bool:
    homes = np.zeros(codes.max() + 1, np.intp)
    homes[codes] = clusters
    return bool((homes[codes] == clusters).all())

"""This module makes a regression from a solver's result, and notes what is wrong with the fit."""

from __future__ import annotations

import numpy as np

from slang.core.notes import note
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.linear.basis import ColumnBasis, independent_columns
from slang.models.linear.families import (
    GAUSSIAN,
    Family,
    GlmResponse,
    Poisson,
)
from slang.models.linear.model import Regression
from slang.models.linear.newton import Solution, solve


def fitted_regression(
    data: Data, response: GlmResponse, names: tuple[str, ...], basis: ColumnBasis, solution: Solution
) -> Regression:
    layout, family = data.x.layout, response.family.label
    by_equation = solution.root.reshape(len(response.y), len(basis.kept), solution.root.shape[1])
    return Regression(
        family=family,
        names=names,
        intercept=layout.intercept,
        kept=basis.kept,
        centre=basis.centre,
        coefficients=basis.unmixed(solution.coefficients.T).T,
        root=basis.unmixed(by_equation).reshape(solution.root.shape),
        equations=data.classes[1:] if family == "multinomial" else (),
        positive=data.positive if data.classes else None,
        rows=response.rows,
        deviance=solution.deviance,
        null_deviance=null_deviance(response, layout.intercept),
        log_likelihood=response.family.log_likelihood(response.y, response.weights, solution.deviance),
        pearson=solution.deviance if response.family is GAUSSIAN else response.pearson(solution.eta),
        theta=getattr(response.family, "theta", None),
    )


def null_deviance(response: GlmResponse, intercept: bool) -> float:
    if intercept and response.offset.any():
        ones = independent_columns(np.empty((len(response.weights), 0)), True, response.weights)
        return solve(ones, response).deviance
    shares = response.y @ response.weights[:, None] / response.weights.sum()
    with np.errstate(divide="ignore"):
        eta = response.family.link(shares) if intercept else np.zeros_like(shares)
    return response.deviance(eta + response.offset)


def note_aliased(names: tuple[str, ...], kept: Array, cause: str) -> None:
    if aliased := [names[index] for index in np.flatnonzero(~np.isin(np.arange(len(names)), kept))]:
        note(f"Some coefficients are NA, because {cause} determine their columns", aliased)


def note_fit_problems(
    names: tuple[str, ...],
    intercept: bool,
    basis: ColumnBasis,
    found: Solution,
    response: GlmResponse,
    shown: int | None = None,
) -> None:
    """Note what makes a fit doubtful. Columns past the first `shown` have no coefficient to be NA."""
    note_aliased(names[:shown], basis.kept, "earlier terms")
    if len(basis.kept) >= response.rows > 1:
        note("With as many coefficients as rows, a linear model fits any target. Try `ridge` or `lasso`.")
    # Near a true maximum Newton's steps vanish. Under separation they keep moving some rows by about 1.
    # Under a link with thin tails they move less, but still far more than at a maximum.
    family = response.family
    stride = 0.05 if family.link.name in ("probit", "cloglog") else 0.5
    if family.is_bounded and found.step.any() and np.abs(found.step @ basis.z).max() > stride:
        extents = np.sqrt((basis.z * basis.z).sum(axis=1))
        moves = (np.abs(found.step) * extents).max(axis=0)
        moving = [names[index] for index in basis.kept[moves > moves.max() / 100] if index >= intercept]
        cause = "Some counts are all zero" if isinstance(family, Poisson) else "Some rows are separated"
        note(f"{cause}, so there is no finite estimate or useful standard error for", moving or names[:1])
    elif family.link.name != family.canonical and _is_at_edge(family, found.eta):
        note("Some fitted means are at the edge of what is possible, so the standard errors do not hold.")
    elif not found.converged:
        note("The fit did not converge, so its coefficients may be off.")


def _is_at_edge(family: Family, eta: Array) -> bool:
    """Tell whether a slight change would give an impossible mean, as it can under the identity link."""
    with np.errstate(all="ignore"):
        nearby = (family.deviances(family.mean(eta), eta + nudge) for nudge in (-1e-6, 1e-6))
        return family.is_bounded and any(np.isnan(each).any() for each in nearby)

"""This module fits `lm` and `glm` models, with the solver and the standard errors that each calls for."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.linear.absorbed import absorb, fixed_effects, large_term
from slang.models.linear.basis import dense, independent_columns
from slang.models.linear.families import GAUSSIAN, Family, GlmResponse
from slang.models.linear.model import Regression, column_names
from slang.models.linear.newton import solve
from slang.models.linear.outcome import fitted_regression, note_fit_problems
from slang.models.linear.sandwich import Sandwich

# Counts are plainly overdispersed when their variance is this many times the Poisson's, beyond doubt.
OVERDISPERSED, SIGMAS = 1.5, 4


def regress(
    data: Data,
    family: str | Family,
    se: str | None = None,
    cluster: Sequence[str] | None = None,
    contrasts: str = "treatment",
) -> Regression:
    contrasts = contrasts.removeprefix("contr.")
    response, layout = GlmResponse.of(data, family), data.x.layout.with_contrasts(contrasts)
    has_effects = bool(fixed_effects(layout))
    sandwich = _sandwich(data, se, cluster, has_effects or response.family is GAUSSIAN)
    if sandwich and len(response.y) > 1:
        raise SlangError("A multinomial model has no robust errors.", "Use `bootstrap` with `coef`.")
    term = None if has_effects or len(response.y) > 1 else large_term(layout)
    if has_effects or term is not None:
        model: Regression = absorb(data, layout, response, term, sandwich)
    else:
        design = data.x.compact_design if layout is data.x.layout else layout.design(data.x.values)
        basis = independent_columns(design, layout.intercept, data.weights)
        solution, names = solve(basis, response), column_names(layout)
        note_fit_problems(names, layout.intercept, basis, solution, response)
        model = fitted_regression(data, response, names, basis, solution)
        if sandwich:
            z, used = dense(basis.z), response.weights > 0
            curvatures, scores = response.weights * np.vstack(
                response.family.derivatives(response.y, solution.eta)
            )
            leverage = (
                curvatures * ((solution.root.T @ z) ** 2).sum(axis=0) if sandwich.needs_leverage else None
            )
            mixed = sandwich.covariance(z, solution.root, scores, leverage, used, model.parameters)
            robust = basis.unmixed(basis.unmixed(mixed).T)
            model = replace(model, robust=robust, errors=sandwich.label, clusters=sandwich.fewest(used))
    if response.family.name == "poisson" and not sandwich:
        note_overdispersion(model)
    return replace(model, contrasts=contrasts)


def _sandwich(data: Data, se: str | None, cluster: Sequence[str] | None, corrects: bool) -> Sandwich | None:
    if not cluster:
        return Sandwich(se, {}) if se else None
    return Sandwich(se or ("HC1" if corrects else "HC0"), {name: _codes(data, name) for name in cluster})


def _codes(data: Data, name: str) -> Array:
    column = data.named[name]
    if column.missing.any():
        hint = f"Leave them out with `filter(!is.na({name}))`."
        raise SlangError(f"Some rows have no `{name}` to be clustered by.", hint)
    return (
        column.values.astype(np.intp) if column.levels else np.unique(column.values, return_inverse=True)[1]
    )


def note_overdispersion(model: Regression) -> None:
    df = model.residual_df
    if df > 0 and (model.pearson or 0) / df > max(OVERDISPERSED, 1 + SIGMAS * math.sqrt(2 / df)):
        note(
            f"The counts are overdispersed, with over {OVERDISPERSED:g} times the Poisson's variance, "
            "so the p-values are too small. Use `family=quasipoisson` or `glm.nb`."
        )

"""This module fits a mixed model, and puts the optimum in the terms of the formula."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.estimates import Estimates
from slang.models.mixed.design import Part
from slang.models.mixed.model import Effects, Mixed, Satterthwaite
from slang.models.mixed.problem import Problem
from slang.models.mixed.search import Optimum

# A standard deviation below this share of the residual's counts as zero. Above the next, the residual's does.
SINGULAR, EXACT = 2e-4, 1e5
FEW_GROUPS = 5


def fit_mixed(data: Data, family: str, restricted: bool) -> Mixed:
    problem = Problem(data, family)
    try:
        optimum, design, response = problem.optimum(restricted), problem.design, problem.response
    except np.linalg.LinAlgError:
        hint = "That happens when the terms fit the target exactly within each group. Try fewer terms."
        raise SlangError("The fit did not converge: a variance grew without bound.", hint) from None
    point, rows = optimum.point, response.rows
    if problem.is_linear and np.abs(point.parameters).max() > EXACT:
        message = "The target does not vary within the groups, so there is no residual variance."
        raise SlangError(message, "Keep one row for each group, and use `lm`.")
    by_grouping = zip(design.parts, design.triangles(point.parameters), design.split(point.u), point.spreads)
    effects = tuple(_effects(*each, point.variance) for each in by_grouping)
    _note_problems(effects, optimum.converged)
    log_likelihood, sigma = -point.deviance / 2, None
    if problem.is_linear:
        sigma = math.sqrt(point.variance * response.weights.mean())
    else:
        log_likelihood = response.family.log_likelihood(response.y, response.weights, point.deviance)
    if restricted:  # Unlike the likelihood, this criterion depends on the units of the model matrix.
        log_likelihood += np.linalg.slogdet(problem.raw[problem.kept])[1]
    return Mixed(
        family=family,
        fixed=_estimates(problem, optimum, data, rows - len(problem.kept) if restricted else rows),
        effects=tuple(sorted(effects, key=lambda each: -len(each.values))),
        sigma=sigma,
        restricted=restricted,
        log_likelihood=float(log_likelihood),
        parameters=len(problem.kept) + len(design.start) + problem.is_linear,
        rows=rows,
        positive=data.positive if data.classes else None,
    )


def _effects(part: Part, triangle: Array, u: Array, spreads: Array, variance: float) -> Effects:
    triangle = np.where(np.abs(triangle) < SINGULAR, 0, triangle)
    spread = part.scaling @ triangle
    errors = np.sqrt(variance * (spread @ spreads * spread).sum(axis=-1))
    singular = bool(np.linalg.svd(triangle, compute_uv=False).min() < SINGULAR)
    return Effects(part.grouping, u[:, :, 0] @ spread.T, errors, variance * spread @ spread.T, singular)


def _estimates(problem: Problem, optimum: Optimum, data: Data, df: int) -> Estimates:
    raw, point = problem.raw, optimum.point
    root = raw @ optimum.root[len(problem.design.start) :] if not problem.is_linear else None
    covariance = raw @ point.covariance @ raw.T if root is None else root @ root.T
    aliased = np.where(raw.any(axis=1), 0, np.nan)
    shared = problem.names, raw @ point.beta + aliased, covariance + aliased + aliased[:, None], data.x.layout
    if not problem.is_linear:
        return Estimates(*shared, link=problem.response.family.link.name)
    # Given `theta`, the residual variance is a chi-squared with `df` degrees of freedom.
    drifts = raw @ np.tensordot(optimum.root.T, optimum.drifts, 1) @ raw.T
    fixed = Satterthwaite(*shared, drifts=np.concatenate([drifts, [covariance * math.sqrt(2 / df)]]))
    return replace(fixed, df=fixed.each_df(np.eye(len(raw))))


def _note_problems(effects: tuple[Effects, ...], converged: bool) -> None:
    if not converged:
        note("The fit did not converge, so its estimates may be off. Try fewer random terms.")
    if singular := [each.grouping.label for each in effects if each.singular]:
        note("The fit is singular, with a variance of 0 or a correlation of ±1, in the effects of", singular)
    if few := [each.grouping.label for each in effects if len(each.values) < FEW_GROUPS]:
        note(f"Fewer than {FEW_GROUPS} groups give a poor estimate of a variance; `factor` may suit", few)

"""This module fits `lm` and `glm` exactly by passes over batches of rows, with the steps of `newton`."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.linear.basis import TOO_LARGE, ColumnBasis, centred, dense, independent_columns, triangle
from slang.models.linear.families import FAMILIES, GAUSSIAN, Family, Gaussian, GlmResponse
from slang.models.linear.model import Regression, column_names
from slang.models.linear.newton import ITERATIONS, SLOW_ITERATIONS, TOLERANCE, Solution, inverse_root
from slang.models.linear.outcome import fitted_regression, note_fit_problems
from slang.models.linear.regress import note_overdispersion

# A piece of the model matrix fits in the processor's cache.
CELLS_A_PIECE = 2**17
# A piece is the transposed model matrix of some rows, beside their targets.
Pieces = Iterator[tuple[Array, GlmResponse]]
# Each call is one pass. It yields what a function makes of each part's rows, maybe on another machine.
Pass = Callable[[Callable[[Any], Any]], Iterator[Any]]


def regress_in_passes(over_batches: Pass, sample: Data, family: str) -> Regression:
    """Fit to all batches. `sample` has rows with every level, and only serves to centre the columns."""
    kind, layout = FAMILIES[family], sample.x.layout
    some, centre = centred(sample.x.design, layout.intercept, sample.weights)

    def pieces(batches: Iterator[Data], width: int) -> Pieces:
        rows = max(CELLS_A_PIECE // len(centre), 4 * len(centre))
        for batch in batches:
            response = GlmResponse.of(batch, FAMILIES[family])
            for start in range(0, len(batch), rows):
                own = slice(start, start + rows)
                design = layout.design(batch.x.values[own])
                z = np.ones((len(centre), len(design)))
                np.subtract(design.T, centre[layout.intercept :, None], out=z[layout.intercept :])
                yield z[:width], response.take(own)  # type: ignore[arg-type]

    def over_pieces(width: int) -> Pass:
        return lambda work: over_batches(lambda batches: work(pieces(batches, width)))

    fit = _maximised(over_pieces(len(centre)), kind, layout.intercept)
    null_deviance = fit.null_deviance
    if layout.intercept and sample.x.offset is not None:
        null_deviance = _maximised(over_pieces(1), kind, True).solution.deviance
    response, names = GlmResponse.of(sample, kind), column_names(layout)
    basis = ColumnBasis(dense(some)[fit.kept], fit.kept, centre, fit.solution.root)
    solution = replace(fit.solution, eta=fit.solution.coefficients @ basis.z + response.offset)
    note_fit_problems(names, layout.intercept, basis, solution, response)
    model = replace(
        fitted_regression(sample, response, names, basis, solution),
        rows=fit.rows,
        null_deviance=null_deviance,
        log_likelihood=fit.log_likelihood,
        pearson=fit.pearson,
    )
    if kind.name == "poisson":
        note_overdispersion(model)
    return model


@dataclass(frozen=True, eq=False)
class _Fit:
    """This is a solution for the columns `kept`, with the figures that take all rows."""

    solution: Solution
    kept: Array
    rows: int
    null_deviance: float
    log_likelihood: float
    pearson: float


def _maximised(over_pieces: Pass, family: Family, intercept: bool) -> _Fit:
    small, sums = _condensed(over_pieces(lambda pieces: _condensed(map(_first_problem, pieces))))
    if small is None or not np.isfinite(small).all():
        raise SlangError(*TOO_LARGE)
    rows, weight, weighted, previous, likelihood = sums.tolist()
    basis = independent_columns(small[:-1].T, False, None)
    # In these directions the columns are nearly orthonormal, so cross-products lose no digits.
    directions = np.zeros((len(small) - 1, len(basis.kept)))
    directions[basis.kept] = basis.unmixed(basis.whitener)
    z = directions.T @ small[:-1]
    root = directions @ inverse_root(z @ z.T)
    step = root @ (root.T @ small[:-1] @ small[-1])
    with np.errstate(divide="ignore"):
        level = family.link(np.array([[weighted / weight]])) if intercept else np.zeros((1, 1))
    coefficients, halvings, iteration = np.zeros(len(step)), 0, 0
    while True:
        parts = over_pieces(functools.partial(_sums, coefficients + step, directions, level))
        information, slope, sums = functools.reduce(lambda a, b: tuple(map(np.add, a, b)), parts)
        deviance, pearson, null = sums.tolist()
        slack = TOLERANCE * (previous + 0.1)
        if not (deviance <= previous + slack or (iteration == 0 and math.isfinite(deviance))):
            if (halvings := halvings + 1) > 40:
                message = f"No fit was found whose means are possible for the {family.name} family."
                raise SlangError(message, f"Use another link than {family.link.name}, or fewer terms.")
            if iteration == 0 and intercept and not coefficients.any():
                # The first step led to impossible means, so it retreats towards a constant one.
                coefficients[0] = level[0, 0]
                step -= coefficients
            step /= 2
            continue
        coefficients, iteration = coefficients + step, iteration + 1
        converged = family is GAUSSIAN or abs(deviance - previous) < slack
        if converged or iteration == (
            ITERATIONS if family.link.name == family.canonical else SLOW_ITERATIONS
        ):
            break
        root = directions @ (own := inverse_root(information))
        step, previous, halvings = root @ (slope @ own), deviance, 0
    # The first pass took the deviance to be 1 for each row or unit of weight. One such row shows the rest.
    size, one = rows if isinstance(family, Gaussian) else weight, (np.ones((1, 1)), np.ones(1))
    likelihood += size * (family.log_likelihood(*one, deviance / size) - family.log_likelihood(*one, 1))
    kept, last = basis.kept, np.zeros_like(step) if family is GAUSSIAN else step
    solution = Solution(coefficients[None, kept], level, deviance, root[kept], last[None, kept], converged)
    return _Fit(solution, kept, int(rows), null, float(likelihood), pearson)


def _first_problem(piece: tuple[Array, GlmResponse]) -> tuple[Array, Array]:
    """Return the first least-squares problem for some rows, and some sums over them."""
    z, response = piece
    family, y, weights = response.family, response.y, response.weights
    curvatures, pull = family.derivatives(y, eta := family.start(y, weights))
    working = np.vstack([z, eta - response.offset + pull / curvatures]) * np.sqrt(weights * curvatures)
    size = response.rows if isinstance(family, Gaussian) else weights.sum()
    likelihood = family.log_likelihood(y, weights, size)
    return working, np.array(
        [response.rows, weights.sum(), y[0] @ weights, response.deviance(eta), likelihood]
    )


def _condensed(problems: Iterable[tuple[Array | None, Array]]) -> tuple[Array | None, Array]:
    """Return several least-squares problems as one of a few rows, and the total of their sums."""
    small, total = None, np.zeros(5)
    for working, sums in problems:
        if working is not None:
            small, total = triangle(working if small is None else np.hstack([small, working])), total + sums
    return small, total


def _sums(at: Array, directions: Array, level: Array, pieces: Pieces) -> tuple[Array, Array, Array]:
    """Return the information and the slope, then the deviance, Pearson's sum and the deviance of `level`."""
    width = directions.shape[1]
    information, slope, sums = np.zeros((width, width)), np.zeros(width), np.zeros(3)
    for z, response in pieces:
        eta = at[None] @ z + response.offset
        with np.errstate(all="ignore"):
            sums += response.deviance(eta), response.pearson(eta), response.deviance(level + response.offset)
            if response.family is not GAUSSIAN:
                curvatures, pull = response.family.derivatives(response.y, eta)
                slope += z @ (response.weights * pull[0]) @ directions
                scaled = directions.T @ z * np.sqrt(response.weights * curvatures)
                information += scaled @ scaled.T
    return information, slope, sums

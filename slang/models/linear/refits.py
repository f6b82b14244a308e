"""This module fits a regression again without some terms, or with a coefficient fixed, to test it."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from slang.core.errors import SlangError
from slang.core.parallel import checkpoint
from slang.data.table import Array
from slang.models.linear.basis import ColumnBasis, independent_columns
from slang.models.linear.families import GlmResponse
from slang.models.linear.newton import solve
from slang.models.linear.within import solve_within


@dataclass(frozen=True, eq=False)
class Refits:
    """`Refits` holds the training rows of a regression.

    `owners` has the term of each column of `design`. `absorbed` has the rows' levels of each factor that has
    no columns, keyed by its term, or by a negative number if it is no term and so always stays.
    """

    design: Array
    owners: Array
    intercept: bool
    response: GlmResponse
    absorbed: Mapping[int, Array] = field(default_factory=dict)

    def fit(self, terms: Collection[int]) -> tuple[float, int]:
        """Return the deviance and the number of parameters of the model with these terms."""
        checkpoint()
        design = self.design[:, np.isin(self.owners, list(terms))]
        if codes := [each for term, each in self.absorbed.items() if term < 0 or term in terms]:
            within = solve_within(design, codes, self.response)
            return within.deviance, len(within.kept) + within.groups.rank
        found = solve(independent_columns(design, self.intercept, self.response.weights), self.response)
        return found.deviance, found.coefficients.size

    def in_order(self, terms: int) -> tuple[Array, Array]:
        """Return the deviance and the degrees of freedom that each term takes from those before it."""
        response = self.response
        if self.absorbed:
            deviances, sizes = np.array([self.fit(range(count)) for count in range(terms + 1)]).T
            return -np.diff(deviances), np.diff(sizes)
        basis = independent_columns(self.design, self.intercept, response.weights)
        ends = np.searchsorted(basis.kept, np.searchsorted(self.owners, range(terms + 1)) + self.intercept)
        df = np.diff(ends) * len(response.y)
        return -np.diff([solve(basis.first(end), response).deviance for end in ends]), df

    def profile(self, kept: Array, estimates: Array, reaches: Array, least: float, rise: float) -> Array:
        """Return the two values of each kept coefficient at which the deviance is `rise` above its `least`.

        `reaches` has a first guess at each one's distance. A bound that cannot be found is NaN.
        """
        columns = np.column_stack([np.ones((len(self.design), int(self.intercept))), self.design])[:, kept]
        eta = (columns @ estimates[kept] + self.response.offset)[None]
        start = eta.clip(-8, 8) if self.response.family.links[0] == "logit" else eta
        bounds = np.full((2, len(estimates)), np.nan)
        for position, index in enumerate(kept):
            intercept = bool(self.intercept and index > 0)
            others = np.delete(columns, position, axis=1)[:, intercept:]
            basis = independent_columns(others, intercept, self.response.weights)
            height = partial(self._height, basis, columns[:, position], estimates[index], start, least, rise)
            for side, sign in enumerate((-1, 1)):
                bounds[side, index] = estimates[index] + _where_one(height, sign * reaches[index])
        return bounds

    def _height(
        self,
        others: ColumnBasis,
        column: Array,
        best: float,
        start: Array,
        least: float,
        rise: float,
        move: float,
    ) -> float:
        fixed = replace(self.response, offset=self.response.offset + (best + move) * column)
        return math.sqrt(max(solve(others, fixed, start).deviance - least, 0) / rise)


def _where_one(height: Callable[[float], float], guess: float) -> float:
    """Find where a function that rises from 0 at 0 reaches 1, by secants that are kept inside a bracket."""
    inner, outer, last, last_height, scale = 0.0, math.inf, 0.0, 0.0, 1.0
    while math.isfinite(guess) and scale < 1e4 and outer - inner > 1e-9 * scale:
        try:
            found = height(scale * guess)
        except SlangError:  # No valid model has this coefficient.
            found = math.inf
        if abs(found - 1) < 1e-6:
            return scale * guess
        inner, outer = (scale, outer) if found < 1 else (inner, scale)
        secant = scale + (1 - found) * (scale - last) / (found - last_height or math.nan)
        last, last_height, limit = scale, found, min(outer, 4 * scale)
        scale = secant if inner < secant < limit else (inner + limit) / 2
    return math.nan

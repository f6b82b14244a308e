"""This module turns training rows into the matrices of a mixed model, and finds its best parameters."""

from __future__ import annotations

import numpy as np

from slang.core.errors import SlangError
from slang.formula.frame import Data
from slang.models.linear.basis import dense, independent_columns
from slang.models.linear.families import GAUSSIAN, GlmResponse
from slang.models.linear.model import column_names
from slang.models.linear.newton import solve
from slang.models.linear.outcome import note_fit_problems
from slang.models.mixed.criteria import Laplace, Profiled
from slang.models.mixed.design import Design
from slang.models.mixed.search import Optimum, minimise
from slang.models.mixed.terms import check_groupings, groupings_of


class Problem:
    """A `Problem` is a mixed model with its rows, less those of no weight.

    `x` is an orthonormal basis for the fixed terms. `raw` turns its coefficients into those of the model
    matrix, and has a row of zeros for an aliased column.
    """

    def __init__(self, data: Data, family: str) -> None:
        if data.weights is not None and not data.weights.all():
            data = data.take(np.flatnonzero(data.weights))
        layout, self.response = data.x.layout, GlmResponse.of(data, family)
        self.is_linear = self.response.family is GAUSSIAN
        groupings = groupings_of(data.x)
        check_groupings(groupings, len(data), self.is_linear)
        self.design = Design(groupings, data.x)
        basis = independent_columns(data.x.design, layout.intercept, self.response.weights)
        if len(basis.kept) >= len(data):
            raise SlangError(f"There are too many fixed coefficients for {len(data):,} rows.")
        plain = solve(basis, self.response)
        self.names, self.kept = column_names(layout), basis.kept
        note_fit_problems(self.names, layout.intercept, basis, plain, self.response)
        whitener = basis.whitener * np.sqrt(self.response.weights.sum())
        self.x, self.plain = dense(basis.z).T @ whitener, np.linalg.solve(whitener, plain.coefficients[0])
        self.raw = np.zeros((len(self.names), len(self.kept)))
        self.raw[self.kept] = basis.unmixed(whitener)
        if layout.intercept:
            self.raw[0] -= basis.centre @ self.raw

    def optimum(self, restricted: bool) -> Optimum:
        start = self.design.start
        with np.errstate(all="ignore"):  # The search turns back where the deviance is not finite.
            if self.is_linear:
                return minimise(Profiled(self.design, self.x, self.response, restricted), start)
            return minimise(Laplace(self.design, self.x, self.response), np.append(start, self.plain))

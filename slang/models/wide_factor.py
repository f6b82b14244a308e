"""This module lets a learner use a factor of many levels without building its columns of 0 and 1."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core.parallel import importing
from slang.data.table import Array
from slang.formula.frame import Frame

FEWEST_LEVELS = 200


@dataclass(frozen=True, eq=False)
class WideFactor:
    """A `WideFactor` is a model matrix in two parts: the `codes` of its widest factor, and the `rest`.

    `own` marks the factor's columns, which stand for the codes from 1 on.
    """

    codes: Array
    own: Array
    rest: Array

    @staticmethod
    def of(x: Frame) -> WideFactor | None:
        """Split the model matrix, if its widest term is a factor with many levels that is in no product."""
        layout = x.layout
        if max(layout.term_widths, default=0) < FEWEST_LEVELS:
            return None
        at = int(np.argmax(layout.term_widths))
        (part, *partners), others = layout.terms[at].parts, layout.terms[:at] + layout.terms[at + 1 :]
        variable = layout.variables[part[0]]
        is_plain = variable.levels and not variable.ordered and layout.contrasts == "treatment"
        if partners or not (is_plain and layout.intercept) or any(part in term.parts for term in others):
            return None
        codes = np.nan_to_num(x.values[:, part[0]]).astype(np.intp)
        return WideFactor(codes, layout.design_terms == at, layout.with_terms(others).design(x.values))

    def sums(self, values: Array | None = None) -> Array:
        """Return the product of each of the factor's columns with `values`, or else its number of rows."""
        return np.bincount(self.codes, values, self.own.sum() + 1)[1:]

    def pick(self, table: Array) -> Array:
        """Return the product of the factor's columns with `table`."""
        return np.insert(table, 0, 0, axis=0)[self.codes]

    def joined(self, of_rest: Array, of_own: Array) -> Array:
        """Put rows for the rest and rows for the factor in the order of the model matrix's columns."""
        whole = np.empty((len(self.own), *of_own.shape[1:]))
        whole[~self.own], whole[self.own] = of_rest, of_own
        return whole

    def sparse(self) -> Any:
        """Return the whole model matrix as a sparse array."""
        with importing:
            from scipy import sparse

        rows, start = np.flatnonzero(self.codes), self.own.argmax()
        shape = len(self.codes), self.own.sum()
        levels = sparse.coo_array((np.ones(len(rows)), (rows, self.codes[rows] - 1)), shape)
        before, after = sparse.coo_array(self.rest[:, :start]), sparse.coo_array(self.rest[:, start:])
        return sparse.hstack([before, levels, after], format="csr")

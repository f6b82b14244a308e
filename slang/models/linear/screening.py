"""This module finds the columns that may enter a penalised fit, and seldom reads the whole design."""

from __future__ import annotations

import numpy as np

from slang.data.table import Array
from slang.models.linear.shrinkage import StandardisedDesign

# When more than this share of the columns is in doubt, it is quicker to bound all their slopes again.
DOUBTFUL_SHARE = 0.03


class Screen:
    """A `Screen` keeps an upper bound on the slope of each column, for each fit of one equation.

    The bounds come from the design in single precision, at the pulls in `reference`. By the Cauchy-Schwarz
    inequality a slope has moved no further than the pulls have, times its column's norm. Only the slopes
    that may thus have reached their penalty are computed exactly.
    """

    def __init__(self, scaled: StandardisedDesign, fits: int) -> None:
        self.scaled = scaled
        self.reference, self.bounds = np.zeros((fits, scaled.z.shape[1])), np.zeros((fits, len(scaled.z)))

    def working(self, beta: Array, pulls: Array, l1: Array) -> Array:
        """Mark the coefficients that are not zero, and those whose slope exceeds their penalty."""
        working = beta != 0
        if pulls.shape[1] >= beta.shape[1]:  # On a long table the bounds are too loose to save work.
            return working | (np.abs(pulls @ self.scaled.z.T) > l1)
        doubtful = self._doubtful(working, pulls, l1)
        if len(doubtful) > DOUBTFUL_SHARE * len(self.scaled.z):
            sizes = np.abs(pulls).max(axis=1, keepdims=True) + 1e-300
            slopes = (pulls / sizes).astype(np.float32) @ self.scaled.single
            self.reference, self.bounds = pulls.copy(), np.abs(slopes) * sizes
            doubtful = self._doubtful(working, pulls, l1)
        working[:, doubtful] |= np.abs(pulls @ self.scaled.z[doubtful].T) > l1[:, doubtful]
        return working

    def _doubtful(self, working: Array, pulls: Array, l1: Array) -> Array:
        rounding = (pulls.shape[1] + 2) * 2.0**-23 * np.linalg.norm(self.reference, axis=1)
        reach = np.multiply.outer(
            np.linalg.norm(pulls - self.reference, axis=1) + rounding, self.scaled.norms
        )
        reach += self.bounds
        return np.flatnonzero(((reach > l1) & ~working).any(axis=0))

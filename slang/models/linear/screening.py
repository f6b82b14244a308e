"""This module finds the columns that may enter a penalised fit, and seldom reads the whole design."""

from __future__ import annotations

import numpy as np

from slang.data.table import Array
from slang.models.linear.kernels import screen
from slang.models.linear.shrinkage import StandardisedDesign

# When more than this share of the slopes is in doubt, it is quicker to bound all their slopes again.
DOUBTFUL_SHARE = 0.04


class Screen:
    """A `Screen` keeps an upper bound on the slope of each column, for each fit of one equation.

    `slopes` come from the design in single precision, at the pulls in `reference` divided by `sizes`. By the
    Cauchy-Schwarz inequality a slope has moved no further than the pulls have, times its column's norm. Only
    the slopes that may thus have reached their penalty are computed exactly.
    """

    def __init__(self, scaled: StandardisedDesign, fits: int) -> None:
        self.scaled = scaled
        self.reference, self.sizes = np.zeros((fits, scaled.z.shape[1])), np.ones(fits)
        self.slopes = np.zeros((fits, len(scaled.z)), np.float32)

    def working(self, beta: Array, pulls: Array, l1: Array) -> Array:
        """Mark the coefficients that are not zero, and those whose slope exceeds their penalty."""
        z = self.scaled.z
        working = np.empty(beta.shape, bool)
        given = z, self.scaled.norms, beta, pulls, l1, working
        if not screen(*given, self.slopes, self.sizes, self._drifts(pulls), int(DOUBTFUL_SHARE * beta.size)):
            self.reference, self.sizes = pulls.copy(), np.abs(pulls).max(axis=1) + 1e-300
            np.matmul((pulls / self.sizes[:, None]).astype(np.float32), self.scaled.single, out=self.slopes)
            screen(*given, self.slopes, self.sizes, self._drifts(pulls), beta.size)
        return working

    def _drifts(self, pulls: Array) -> Array:
        """Return how far each fit's pulls may be from those that its slopes were computed with."""
        moves = pulls - self.reference
        rounding = (pulls.shape[1] + 2) * 2.0**-23 * np.sqrt(np.vecdot(self.reference, self.reference))
        return np.sqrt(np.vecdot(moves, moves)) + rounding

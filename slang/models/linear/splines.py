"""This module builds thin plate (Wood, 2003) and cubic regression splines of one variable."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from slang.core.tags import stored
from slang.data.table import Array

BASIS_SIZE, KNOTS = 10, 200


@stored("gam.spline")
@dataclass(frozen=True, eq=False)
class Spline:
    """A `Spline` is a basis of natural cubic splines, one in each column.

    They are given by their `values` and second derivatives (`bends`) at the knots.
    """

    knots: Array
    values: Array
    bends: Array

    @staticmethod
    def of(distinct: Array, size: int) -> Spline:
        """Build the `size - 2` curves that, with a constant and a line, make a basis of that size.

        The roughness of a linear combination of them is the sum of its squared coefficients.
        """
        count = min(len(distinct), max(KNOTS, 2 * size))
        picked = np.unique(((np.arange(count) + 0.5) * len(distinct) / count).astype(np.intp))
        picked[[0, -1]] = 0, len(distinct) - 1
        knots = distinct[picked]
        span = knots[-1] - knots[0]
        unit = (knots - knots[0]) / span
        distances = np.abs(unit[:, None] - unit)
        sizes, vectors = np.linalg.eigh(distances**3 / 12)
        largest = np.argsort(-np.abs(sizes))[:size]
        sizes, vectors = sizes[largest], vectors[:, largest]
        # The combinations that are orthogonal to every straight line are linear beyond the end knots.
        natural = np.linalg.svd(np.array([np.ones(count), unit]) @ vectors)[2][2:].T
        roughness, turn = np.linalg.eigh(natural.T * sizes @ natural)
        blend = natural @ turn / np.sqrt(np.maximum(roughness, 1e-14 * roughness.max()))
        return Spline(knots, vectors * sizes @ blend, distances / 2 @ vectors @ blend)

    @staticmethod
    def cardinal(distinct: Array, size: int) -> tuple[Spline, Array]:
        """Build a basis with knots at `size` quantiles, and return each spline's roughness too.

        The splines' values at the knots are orthonormal. The first is a constant and the second a line.
        """
        knots = np.quantile(distinct, np.linspace(0, 1, size))
        unit = (knots - knots[0]) / (knots[-1] - knots[0])
        gaps = np.diff(unit)
        kinks = np.diff(np.diff(np.eye(size), axis=0) / gaps[:, None], axis=0)
        beside = np.diag(gaps[1:-1], 1) / 6
        bends = np.linalg.solve(np.diag(gaps[:-1] + gaps[1:]) / 3 + beside + beside.T, kinks)
        roughness, values = np.linalg.eigh(kinks.T @ bends)
        roughness[:2], values[:, :2] = 0, np.linalg.qr(np.vander(unit, 2, increasing=True))[0]
        return Spline(knots, values, np.pad(bends @ values, ((1, 1), (0, 0)))), roughness

    def with_lines(self) -> Spline:
        """Return the basis with a constant and a line in front."""
        lines = np.vander((self.knots - self.knots[0]) / np.ptp(self.knots), 2, increasing=True)
        return Spline(self.knots, np.hstack([lines, self.values]), np.hstack([0 * lines, self.bends]))

    def at(self, x: Array) -> Array:
        """Evaluate the curves at `x`, with a column for each curve."""
        inside = x.clip(self.knots[0], self.knots[-1])
        left = (np.searchsorted(self.knots, inside) - 1).clip(0)
        width = np.diff(self.knots)[left]
        after = (x - self.knots[left]) / width
        held = after.clip(0, 1)
        square = (width / (self.knots[-1] - self.knots[0])) ** 2 / 6

        def bow(share: Array, beyond: Array) -> Array:
            return (square * (share**3 - share + (3 * share**2 - 1) * beyond))[:, None]

        curves = (1 - after)[:, None] * self.values[left] + after[:, None] * self.values[left + 1]
        curves += (
            bow(1 - held, held - after) * self.bends[left] + bow(held, after - held) * self.bends[left + 1]
        )
        return curves

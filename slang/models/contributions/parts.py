"""This module defines the parts of some predictions, and carries them from one scale to another."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from slang.data.table import Array

POINTS = 8
STEP = 1e-5


@dataclass(frozen=True, eq=False)
class Parts:
    """`Parts` holds Shapley values by row, column and output. With `base` they sum to each row's outputs.

    On a `link` scale, `response` turns rows of outputs into rows of predictions. `method` is "exact",
    "rescaled" if exact values were carried to another scale, or "estimated".
    """

    names: tuple[str, ...]
    base: Array
    values: Array
    method: str = "exact"
    link: str = ""
    response: Callable[[Array], Array] | None = None

    def unlinked(self) -> Parts:
        """Return the parts of the predictions themselves."""
        return self.through(self.response) if self.response else self

    def through(self, function: Callable[[Array], Array], linear: bool = False) -> Parts:
        """Return the parts of a function of the outputs, by its mean slopes between the base and each row."""
        moves = self.values.sum(axis=1)
        base = function(self.base[None])[0]
        values = np.zeros((*self.values.shape[:2], len(base)))
        points, weights = np.polynomial.legendre.leggauss(1 if linear else POINTS)
        for output, unit in enumerate(np.eye(len(self.base))):
            step = STEP * (np.abs(self.values[:, :, output]).max(initial=0) or 1)
            slopes = np.zeros((len(moves), len(base)))
            for point, weight in zip(points, weights):
                at = self.base + (point + 1) / 2 * moves
                slopes += weight * (function(at + step * unit) - function(at - step * unit)) / (4 * step)
            values += self.values[:, :, output, None] * slopes[:, None]
        # What the integral misses is shared out by size, so that the sum is exact.
        missed = function(self.base + moves) - base - values.sum(axis=1)
        sizes = np.abs(values) + 1e-12 * np.abs(self.values).sum(axis=2, keepdims=True)
        values += sizes / np.maximum(sizes.sum(axis=1, keepdims=True), 1e-300) * missed[:, None]
        return Parts(
            self.names, base, values, "rescaled" if self.method == "exact" and not linear else self.method
        )

    def over(self, names: tuple[str, ...]) -> Parts:
        """Return these parts with a 0 for each further name."""
        values = np.zeros((len(self.values), len(names), len(self.base)))
        values[:, [names.index(name) for name in self.names]] = self.values
        return replace(self, names=names, values=values)

    @staticmethod
    def beside(members: Sequence[Parts]) -> Parts:
        """Return the parts of all the members' outputs, one member after another."""
        names = tuple(dict.fromkeys(name for each in members for name in each.names))
        base = np.concatenate([each.base for each in members])
        values = np.concatenate([each.over(names).values for each in members], axis=2)
        method = max((each.method for each in members), key=["exact", "rescaled", "estimated"].index)
        return Parts(names, base, values, method)

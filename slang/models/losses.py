"""This module describes the losses that boosting can minimise."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from slang.data.table import Array

LOG_LINKED = ("poisson", "gamma")
# A function from the scores of some rows to the gradient and the curvature of their loss.
Derivatives = Callable[[Array], tuple[Array, Array]]


class Objective:
    """An `Objective` is a loss for boosting that is no sum over rows, such as Cox's partial likelihood."""

    def derivatives(self, rows: Array) -> Derivatives:
        """Return the derivatives of the loss of the rows that are marked."""
        raise NotImplementedError

    def loss(self, held_out: Sequence[Array], scores: Array) -> float:
        """Return the loss of the scores of the held-out rows, which come one set after another."""
        raise NotImplementedError

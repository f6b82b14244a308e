"""This module computes Cox's partial likelihood and its derivatives, in time linear in the rows.

The formulas are those of Therneau and Grambsch, Modeling Survival Data (2000), chapters 3, 4 and 7. A design
`z` has a row for each column of the model matrix.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from slang.data.table import Array
from slang.models.linear.basis import cross_products
from slang.tasks.risk_sets import RiskSets, share
from slang.tasks.survival_curves import Baseline

# Relative risks are kept within this many powers of e, so that their squares are finite.
LARGEST_LOG_RISK = 150


def relative_risks(eta: Array) -> Array:
    return np.exp(eta.clip(-LARGEST_LOG_RISK, LARGEST_LOG_RISK))


class PartialLikelihood:
    """A `PartialLikelihood` holds what does not depend on the coefficients.

    By Efron's method the k-th of d tied events, counting from 0, sees its risk set less the fraction k / d of
    those events. By Breslow's it sees the whole set. Either way it has the mean weight of the d.
    """

    def __init__(self, sets: RiskSets, weights: Array, efron: bool = False) -> None:
        self.sets, self.weights = sets, weights
        self.event_weights = np.zeros(len(weights))
        self.event_weights[sets.events] = weights[sets.events]
        self.failed = sets.failing(weights)
        counts = sets.failing(weights > 0).astype(np.intp)
        seen = counts if efron else np.minimum(counts, 1)
        self.set_of = np.repeat(np.arange(len(sets)), seen)
        places = np.arange(len(self.set_of)) - (np.cumsum(seen) - seen)[self.set_of]
        self.fractions = places / seen[self.set_of]
        self.shares = share(self.failed, seen)[self.set_of]

    def at(self, eta: Array) -> Hazards:
        return Hazards(self, eta.clip(-LARGEST_LOG_RISK, LARGEST_LOG_RISK))


@dataclass(frozen=True, eq=False)
class Hazards:
    """`Hazards` is a partial likelihood at one linear predictor."""

    partial: PartialLikelihood
    eta: Array

    @cached_property
    def _risks(self) -> Array:
        return np.exp(self.eta)

    @cached_property
    def _totals(self) -> Array:
        """Return the total risk that each event is compared with."""
        partial, risks = self.partial, self.partial.weights * self._risks
        tied = partial.sets.failing(risks)
        # With intervals, rounding could leave a set less than its own events.
        at_risk = np.maximum(partial.sets.at_risk(risks), tied)
        return at_risk[partial.set_of] - partial.fractions * tied[partial.set_of]

    def _summed(self, power: int, of_fraction: int) -> Array:
        """Sum `weight * fraction ** of_fraction / total ** power` over each set's events."""
        partial = self.partial
        terms = partial.shares * partial.fractions**of_fraction / self._totals**power
        return np.bincount(partial.set_of, terms, len(partial.sets))

    def _exposure(self, whole: Array, spared: Array) -> Array:
        """Sum `whole` over each row's sets, less `spared` in that of its event, times the row's risk."""
        sets = self.partial.sets
        sums = sets.while_at_risk(whole)
        sums[sets.events] -= spared[sets.last[sets.events]]
        return sums * self._risks

    def _sums(self, z: Array) -> tuple[Array, Array]:
        """Return the sums of each column times the risk, over each set and over its events."""
        sets, risks = self.partial.sets, self.partial.weights * self._risks
        sums = np.empty((2, len(z), len(sets)))
        for at, column in enumerate(z):
            weighted = column * risks
            sums[:, at] = sets.at_risk(weighted), sets.failing(weighted)
        return sums[0], sums[1]

    @cached_property
    def value(self) -> float:
        return float(self.partial.event_weights @ self.eta - self.partial.shares @ np.log(self._totals))

    @cached_property
    def expected(self) -> Array:
        """Return the number of events that each row is expected to have had."""
        return self._exposure(self._summed(1, 0), self._summed(1, 1)).clip(0)

    @property
    def slopes(self) -> Array:
        """Return the derivative by each row's linear predictor, which is its weighted martingale residual."""
        return self.partial.event_weights - self.partial.weights * self.expected

    def baseline(self) -> Baseline:
        sets = self.partial.sets
        return Baseline(sets.strata, sets.times, sets.cumulative(self._summed(1, 0)))

    def information(self, z: Array, by_set: Array | None = None) -> Array:
        """Return the information matrix. `by_set`, which is not negative, multiplies each set's part."""
        scale = 1 if by_set is None else by_set
        expected = (
            self.expected
            if by_set is None
            else self._exposure(scale * self._summed(1, 0), scale * self._summed(1, 1)).clip(0)
        )
        whole, tied = self._sums(z)
        plain, mixed, squared = (scale * self._summed(2, power) for power in range(3))
        means = (whole * plain - tied * mixed) @ whole.T + (tied * squared - whole * mixed) @ tied.T
        return cross_products(z, self.partial.weights * expected) - means

    def hazard_errors(self, z: Array) -> tuple[Array, Array]:
        """Return the variance of each step of the baseline, and minus its derivative by each coefficient."""
        whole, tied = self._sums(z)
        return self._summed(2, 0), whole * self._summed(2, 0) - tied * self._summed(2, 1)

    def schoenfeld(self, z: Array) -> Array:
        """Return each event's columns less their mean in its risk set."""
        partial, sets = self.partial, self.partial.sets
        whole, tied = self._sums(z)
        means = (whole * self._summed(1, 0) - tied * self._summed(1, 1)) / partial.failed
        return z[:, sets.events] - means[:, sets.last[sets.events]]

    def scores(self, z: Array) -> Array:
        """Return each row's weighted part of the gradient."""
        scores = -z * self.expected
        scores[:, self.partial.sets.events] += self.schoenfeld(z)
        plain, mixed, squared = (self._summed(2, power) for power in range(3))
        for own, whole, tied in zip(scores, *self._sums(z)):
            own += self._exposure(whole * plain - tied * mixed, whole * mixed - tied * squared)
        return scores * self.partial.weights

"""This module finds who is at risk at each time, which is what every survival method sums over.

A survival target has a row for each row of the table, and the columns START, STOP and EVENT. A row is at risk
after its start, which is minus infinity if none was given, up to and including its stop.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from slang.data.groups import sorted_unique
from slang.data.table import Array

START, STOP, EVENT = 0, 1, 2
# As in R, times that differ by less than this share of the mean time differ only by rounding.
ROUNDING = 1.5e-8


def has_starts(y: Array) -> bool:
    return bool(np.isfinite(y[:1, START]).any())


def time_ranks(y: Array) -> tuple[Array, Array, Array]:
    """Return the distinct times, and the rank among them of each start and stop. No start has the rank -1."""
    times, ranks = np.unique(y[:, :EVENT].T.ravel() if has_starts(y) else y[:, STOP], return_inverse=True)
    is_new = np.diff(times, prepend=-np.inf) > ROUNDING * times.mean()
    ranks = (np.cumsum(is_new) - 1)[ranks]
    return times[is_new], ranks[: len(y)] if has_starts(y) else np.full(len(y), -1), ranks[-len(y) :]


@dataclass(frozen=True, eq=False)
class RiskSets:
    """`RiskSets` has a risk set for each stratum and time of an event, in that order.

    A row is in the sets of its stratum after the set `before`, up to the set `last`. Where there is no such
    set, these hold the number of sets. `events` lists the rows that end in an event.
    """

    strata: Array
    times: Array
    before: Array | None
    last: Array
    events: Array

    @staticmethod
    def of(y: Array, strata: Array | None = None, every_stop: bool = False) -> RiskSets:
        """Find the risk sets. With `every_stop`, times of censoring have one too."""
        times, starts, stops = time_ranks(y)
        events = np.flatnonzero(y[:, EVENT])
        firsts = np.zeros(len(y), np.intp) if strata is None else strata * len(times)
        keys = sorted_unique(firsts + stops if every_stop else firsts[events] + stops[events])

        def latest(ranks: Array) -> Array:
            found = np.searchsorted(keys, firsts + ranks, "right") - 1
            return np.where(np.append(keys, -1)[found] >= firsts, found, len(keys))

        before = latest(starts) if has_starts(y) else None
        return RiskSets(keys // len(times), times[keys % len(times)], before, latest(stops), events)

    def __len__(self) -> int:
        return len(self.times)

    def leaving(self, values: Array) -> Array:
        """Sum a value of each row over the rows that each set is the last for."""
        return np.bincount(self.last, values, len(self) + 1)[:-1]

    def at_risk(self, values: Array) -> Array:
        """Sum a value of each row over the rows of each set."""
        changes = self.leaving(values)
        if self.before is not None:
            changes -= np.bincount(self.before, values, len(self) + 1)[:-1]
        return _running(changes[::-1], self.strata[::-1])[::-1]

    def failing(self, values: Array) -> Array:
        """Sum a value of each row over the rows that have their event in each set."""
        return np.bincount(self.last[self.events], values[self.events], len(self))

    def cumulative(self, values: Array) -> Array:
        """Sum a value of each set over time, within each stratum."""
        return _running(values, self.strata)

    def while_at_risk(self, values: Array) -> Array:
        """Sum a value of each set over the sets that each row is in."""
        totals = np.append(self.cumulative(values), 0)
        return totals[self.last] if self.before is None else totals[self.last] - totals[self.before]

    def kaplan_meier(self, weights: Array) -> Array:
        """Return the Kaplan-Meier estimate just after each set's time, as a cumulative hazard."""
        shares = share(self.failing(weights), self.at_risk(weights))
        with np.errstate(divide="ignore"):
            return self.cumulative(-np.log1p(-np.where(shares > 1 - 1e-12, 1, shares)))


def share(part: Array, whole: Array) -> Array:
    """Divide, giving 0 where the whole is not positive."""
    return np.divide(part, whole, out=np.zeros(len(whole)), where=whole > 0)


def _running(values: Array, strata: Array) -> Array:
    """Return running sums that start again in each stratum.

    Subtracting from one long sum would lose a stratum of small values, so each sum doubles its reach instead.
    """
    if not len(values) or strata[0] == strata[-1]:
        return np.cumsum(values)
    sums, reach = values.astype(float), 1
    while (same := strata[reach:] == strata[:-reach]).any():
        sums[reach:] += np.where(same, sums[:-reach], 0)
        reach *= 2
    return sums

"""This module defines predicted survival curves, which give each row's chance of lasting beyond any time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from slang.core.tags import stored
from slang.data.table import Array


class Curves:
    """`Curves` holds a survival curve for each of some rows. Subclasses are frozen dataclasses."""

    def __len__(self) -> int:
        raise NotImplementedError

    def at(self, times: Array) -> Array:
        """Return a row of chances for each curve. `times` has a row for each curve, or one row for all."""
        raise NotImplementedError

    def take(self, rows: Array | slice) -> Curves:
        raise NotImplementedError

    def medians(self) -> Array:
        """Return the first time at which each curve is at or below one half, or NaN if it never is."""
        # Positive doubles are in the order of their bits, so bisecting those finds a step exactly.
        low, high = np.zeros(len(self), np.int64), np.full(len(self), np.inf).view(np.int64)
        while (low < high).any():
            middle = low + (high - low) // 2
            reached = self.at(middle.view(float)[:, None])[:, 0] <= 0.5
            low, high = np.where(reached, low, middle + 1), np.where(reached, middle, high)
        return np.where(np.isfinite(high.view(float)), high.view(float), np.nan)


@stored("survival.baseline")
@dataclass(frozen=True, eq=False)
class Baseline:
    """A `Baseline` is a cumulative hazard for each stratum, as steps in the order of stratum and time."""

    strata: Array
    times: Array
    hazards: Array

    def at(self, strata: Array, times: Array) -> Array:
        steps = self._steps_to(self.times, strata, times, "right") - 1
        return np.where(np.append(self.strata, -1)[steps] == strata, np.append(self.hazards, 0)[steps], 0)

    def time_of(self, strata: Array, hazards: Array) -> Array:
        """Return the first time at which each hazard is reached, or NaN if it never is."""
        steps = self._steps_to(self.hazards, strata, hazards, "left")
        is_own = np.append(self.strata, -1)[steps] == strata
        return np.where(is_own, np.append(self.times, 0)[steps], np.nan)

    def _steps_to(self, along: Array, strata: Array, values: Array, side: str) -> Array:
        pairs = pair_keys(self.strata, along), pair_keys(strata, values)
        return np.searchsorted(*pairs, side)  # type: ignore[call-overload]


def pair_keys(first: Array, second: Array) -> Array:
    """Return complex numbers, which numpy sorts by `first` and then by `second`."""
    keys = np.empty(np.broadcast_shapes(first.shape, second.shape), complex)
    keys.real, keys.imag = first, second
    return keys


@stored("survival.proportional")
@dataclass(frozen=True, eq=False)
class ProportionalCurves(Curves):
    """These curves have the hazard of their stratum's baseline, times a relative risk."""

    baseline: Baseline
    strata: Array
    risks: Array

    def __len__(self) -> int:
        return len(self.risks)

    def at(self, times: Array) -> Array:
        if len(times) == 1:
            strata, places = np.unique(self.strata, return_inverse=True)
            hazards = self.baseline.at(strata[:, None], times)[places]
        else:
            hazards = self.baseline.at(self.strata[:, None], times)
        return np.exp(-hazards * self.risks[:, None])

    def take(self, rows: Array | slice) -> Curves:
        return replace(self, strata=self.strata[rows], risks=self.risks[rows])

    def medians(self) -> Array:
        return self.baseline.time_of(self.strata, np.log(2) * (1 - 1e-12) / self.risks)


@stored("survival.mean")
@dataclass(frozen=True, eq=False)
class MeanCurves(Curves):
    """These curves are the mean of several models' curves, less the `dropped` most extreme at each end."""

    members: tuple[Curves, ...]
    weights: tuple[float, ...] | None = None
    dropped: int = 0

    def __len__(self) -> int:
        return len(self.members[0])

    def at(self, times: Array) -> Array:
        chances = np.stack([member.at(times) for member in self.members])
        if self.dropped:
            chances = np.sort(chances, axis=0)[self.dropped : -self.dropped]
        return np.average(chances, axis=0, weights=self.weights or np.ones(len(chances)))

    def take(self, rows: Array | slice) -> Curves:
        return replace(self, members=tuple(member.take(rows) for member in self.members))


@stored("survival.joined")
@dataclass(frozen=True, eq=False)
class JoinedCurves(Curves):
    """These curves come from several folds. Each is the curve `rows` of the part `sources`."""

    parts: tuple[Curves, ...]
    sources: Array
    rows: Array

    @staticmethod
    def of(parts: Sequence[Curves]) -> JoinedCurves:
        sizes = [len(part) for part in parts]
        rows = np.concatenate([np.arange(size) for size in sizes])
        return JoinedCurves(tuple(parts), np.repeat(np.arange(len(parts)), sizes), rows)

    def __len__(self) -> int:
        return len(self.rows)

    def at(self, times: Array) -> Array:
        chances = np.empty((len(self), times.shape[1]))
        for source in np.unique(self.sources):
            own = self.sources == source
            chances[own] = self.parts[source].take(self.rows[own]).at(times[own] if len(times) > 1 else times)
        return chances

    def take(self, rows: Array | slice) -> Curves:
        return replace(self, sources=self.sources[rows], rows=self.rows[rows])

"""A tally sums up the values of many groups at once. Tallies of batches merge into that of all their rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from slang.data.table import Array

TALLIED = ("sum", "mean", "var", "sd", "min", "max")


@dataclass(frozen=True, eq=False)
class Tally:
    """A tally has parts, each a value or the summary of several, and puts each part in one of `size` groups.

    For each part, `counts` is its number of known values and `gaps` that of missing ones. `sums`, `lows`
    and `highs` describe the known values, and `squares` adds up their squared distances from their mean.
    """

    groups: Array
    size: int
    counts: Array
    gaps: Array
    sums: Array
    squares: Array
    lows: Array
    highs: Array

    @staticmethod
    def of(values: Array, groups: Array, size: int) -> Tally:
        gaps = np.isnan(values)
        sums = np.where(gaps, 0, values) if gaps.any() else values
        return Tally(groups, size, ~gaps, gaps, sums, np.broadcast_to(0.0, len(values)), values, values)

    def parts(self) -> Array:
        """Return one part for each group, as a row for each of the fields from `counts` on."""
        with np.errstate(all="ignore"):
            ends = self._extreme(np.fmin, self.lows), self._extreme(np.fmax, self.highs)
            return np.array([self._count, self._total(self.gaps), self._sum, self._squares(), *ends])

    def answer(self, name: str, na_rm: bool) -> Array:
        """Return each group's value of one of `TALLIED`."""
        with np.errstate(all="ignore"):
            if name in ("min", "max"):
                found = self._extreme(*((np.fmin, self.lows) if name == "min" else (np.fmax, self.highs)))
            elif name in ("var", "sd"):
                found = np.where(self._count > 1, self._squares() / (self._count - 1), np.nan)
            else:
                found = self._sum if name == "sum" else self._sum / self._count
        found = np.sqrt(found) if name == "sd" else found
        return found if na_rm or not self.gaps.any() else np.where(self._total(self.gaps) > 0, np.nan, found)

    @cached_property
    def _count(self) -> Array:
        return self._total(self.counts)

    @cached_property
    def _sum(self) -> Array:
        # Adding one by one loses digits. Adding up the distances from the first answer wins them back.
        # Sums of whole numbers lose none, and must stay whole.
        rough = self._total(self.sums)
        expected = (rough / self._count).take(self.groups)
        expected *= self.counts
        lost = self._total(np.subtract(self.sums, expected, out=expected))
        return np.where(np.isfinite(lost) & (rough != np.round(rough)), rough + lost, rough)

    def _squares(self) -> Array:
        distances = self.sums / self.counts - (self._sum / self._count)[self.groups]
        return self._total(np.where(self.counts > 0, self.squares + self.counts * distances**2, 0))

    def _total(self, values: Array) -> Array:
        weights = None if values.dtype == bool and values.all() else values
        return np.bincount(self.groups, weights, self.size).astype(float)

    def _extreme(self, choose: np.ufunc, values: Array) -> Array:
        found = np.full(self.size, np.nan)
        choose.at(found, self.groups, values)
        return found

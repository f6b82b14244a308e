"""This module works out an axis's range and ticks. A log axis holds logarithms, so drawing is linear."""

from __future__ import annotations

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from slang.data.table import Array
from slang.reports.blocks import Axis

MARGIN = 0.04
EPOCH = datetime(1970, 1, 1)
CALENDAR = ((datetime(2, 1, 1) - EPOCH).days, (datetime(9999, 1, 1) - EPOCH).days)
# The steps of a date axis, from the finest: numpy's unit, its length in days, multiples of it, a format.
DATE_STEPS = (
    ("s", 1 / 86400, (1, 5, 15, 30), "%H:%M:%S"),
    ("m", 1 / 1440, (1, 5, 15, 30), "%H:%M"),
    ("h", 1 / 24, (1, 3, 6, 12), "%m-%d %H:%M"),
    ("D", 1, (1, 2, 7, 14), "%Y-%m-%d"),
    ("M", 30.44, (1, 2, 3, 6), "%Y-%m"),
    ("Y", 365.25, (1, 2, 5, 10, 20, 50, 100, 500, 5000), "%Y"),
)
Ticks = list[tuple[float, str]]


@dataclass(frozen=True)
class Scale:
    """A scale is an axis with its range. A `whole` one holds whole numbers, with no ticks between them."""

    axis: Axis
    low: float
    high: float
    whole: bool

    @staticmethod
    def over(axis: Axis, values: Array, margins: tuple[bool, bool] = (True, True)) -> Scale:
        low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
        whole = bool((values == values.round()).all()) and (low, high) != (0, 1)
        if axis.ticks:
            return Scale(axis, min(low, -0.5), max(high, len(axis.ticks) - 0.5), whole)
        if high - low <= max(abs(high) * 1e-12, 1e-290):
            reach = max(abs(high) / 1e6, 1) if whole or axis.scale != "linear" else abs(high) / 10 + 1e-290
            return Scale(axis, low - reach, high + reach, whole)
        below, above = ((high - low) * MARGIN if wanted else 0 for wanted in margins)
        return Scale(axis, low - below, high + above, whole)

    def share(self, values: Array) -> Array:
        return (values - self.low) / (self.high - self.low)

    def ticks(self, most: int) -> Ticks:
        """Return up to about `most` round positions, with their labels."""
        most = max(most, 2)
        if names := self.axis.ticks:
            return [(index, names[index]) for index in range(0, len(names), math.ceil(len(names) / most))]
        if self.axis.scale == "date" and CALENDAR[0] < self.low and self.high < CALENDAR[1]:
            return self._dates(most)
        if self.axis.scale == "log":
            return self._powers(most)
        return _round_numbers(self.low, self.high, most, self.whole)

    def _dates(self, most: int) -> Ticks:
        unit, multiple, form = next(
            (unit, multiple, form)
            for unit, days, multiples, form in DATE_STEPS
            for multiple in multiples
            if days * multiple * most >= self.high - self.low and (days >= 1 or not self.whole)
        )
        ends = np.array([EPOCH + timedelta(self.low), EPOCH + timedelta(self.high)], f"datetime64[{unit}]")
        first, last = ends.astype(int) // multiple
        times = (np.arange(first, last + 1) * multiple).astype(ends.dtype).astype("datetime64[s]").tolist()
        ticks = [((time - EPOCH) / timedelta(1), time.strftime(form)) for time in times]
        return [tick for tick in ticks if tick[0] >= self.low]

    def _powers(self, most: int) -> Ticks:
        if self.high - self.low < 1:
            ticks = _round_numbers(10**self.low, 10**self.high, most, whole=False)
            return [(math.log10(value), label) for value, label in ticks]
        exponents = range(math.floor(self.low), math.floor(self.high) + 1)
        for leads in ((1, 2, 5), (1, 3), (1,)):
            positions = [exponent + math.log10(lead) for exponent in exponents for lead in leads]
            positions = [position for position in positions if self.low <= position <= self.high]
            if len(positions) <= most:
                break
        return [
            (position, f"{10**position:,g}") for position in positions[:: math.ceil(len(positions) / most)]
        ]


def _round_numbers(low: float, high: float, most: int, whole: bool) -> Ticks:
    least = max((high - low) / most, 1 if whole else 0)
    power = 10.0 ** math.floor(math.log10(least))
    step = next(lead * power for lead in (1, 2, 5, 10) if lead * power >= least)
    values = [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
    size, places = max(abs(low), abs(high)), -math.floor(math.log10(step) + 1e-9)
    if not 1e-4 < size < 1e9:
        digits = max(math.floor(math.log10(size)) + places + 1, 1)
        return [(value, f"{value:.{digits}g}") for value in values]
    return [(value, f"{value:{',' if size >= 1e4 else ''}.{max(places, 0)}f}") for value in values]

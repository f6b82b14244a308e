"""This module finds a series' even grid of times. A *tick* counts steps from the series' first time."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from slang.core.errors import SlangError
from slang.core.tags import stored
from slang.data.dates import date
from slang.data.table import MILLISECONDS_A_DAY, Array, Column

Unit = Literal["number", "month", "weekday", "day"]
_EPOCH = np.datetime64(0, "D")
# Decimal years are often rounded, as in 1949.083.
_SLACK = 0.05
_QUARTER = re.compile(r"(\d{4})[-/ ]?Q([1-4])|Q([1-4])[-/ ]?(\d{4})", re.ASCII | re.IGNORECASE)
_NAMES = {
    ("month", 1): "monthly",
    ("month", 3): "quarterly",
    ("month", 12): "yearly",
    ("weekday", 1): "every weekday",
    ("day", 1): "daily",
    ("day", 7): "weekly",
    ("day", 1 / 24): "hourly",
}


def as_times(column: Column) -> Column:
    """Return numbers and dates as they are, and text such as `2024 Q1` as the first day that it covers."""
    if column.kind != "factor":
        return column
    used = column.without_unused_levels()
    return Column(used.per_level(np.array([_first_day(level) for level in used.levels])), "date")


def _first_day(text: str) -> float:
    if found := _QUARTER.fullmatch(text):
        day = date(f"{found[1] or found[4]}-{3 * int(found[2] or found[3]) - 2:02}-01", False)
    else:
        day = date(text, False) if text[:4].isdigit() else np.nan
    if np.isnan(day):
        raise SlangError(f"`{text}` is not a time.", "Use dates, `2024-03`, `2024 Q1` or whole numbers.")
    return day


@stored("series.clock")
@dataclass(frozen=True)
class Clock:
    """A `Clock` converts between times and ticks.

    Tick 0 is at `start`, and ticks are `step` apart; both count `unit`s since 1970, or plain numbers. Monthly
    dates fall on `day`, or on the last day of a shorter month. `quarters` are written `2024 Q1`.
    """

    unit: Unit
    start: float
    step: float
    day: int = 1
    quarters: bool = False

    @staticmethod
    def of(column: Column) -> Clock:
        """Find the coarsest grid that holds the times, which must be sorted, distinct and at least two."""
        times = as_times(column)
        units: list[Unit] = _likely_units(times.values) if times.kind == "date" else ["number"]
        for unit in units:
            counts = _counted(unit, times.values)
            if step := _step(unit, counts):
                quarters = column.kind == "factor" and bool(
                    _QUARTER.fullmatch(column.take(slice(1)).tolist()[0])
                )
                day = int(_days_of_month(times.values).max()) if unit == "month" else 1
                return Clock(unit, float(counts[0]), step, day, quarters)
        raise SlangError(
            "The times are not evenly spaced.", "Sum or average the rows by day or month with `summarise`."
        )

    @property
    def period(self) -> int:
        """Count a season's ticks: a year of months or weeks, a week of days, a day of hours, or an hour."""
        if self.unit == "weekday":
            return 5
        if self.unit == "day":
            cycle = 364 if self.step > 1 else 7 if self.step == 1 else 1 if self.step > 1 / 289 else 1 / 24
        else:
            cycle = 12 if self.unit == "month" else 1
        ticks = cycle / self.step
        return round(ticks) if 1 <= ticks <= 364 and abs(ticks - round(ticks)) < _SLACK else 1

    @property
    def frequency(self) -> str:
        if (self.unit, self.step) in _NAMES:
            return _NAMES[self.unit, self.step]
        if self.unit == "day" and self.step < 1:
            return f"every {self.step * 24 * 60:.6g} min"
        return f"every {self.step:.6g}" + ("" if self.unit == "number" else f" {self.unit}s")

    def ticks(self, column: Column) -> Array:
        """Return each time's tick, or NaN for a time that is missing or lies between two ticks."""
        exact = (_counted(self.unit, as_times(column).values) - self.start) / self.step
        return np.where(np.abs(exact - np.round(exact)) <= _SLACK, np.round(exact), np.nan)

    def times(self, ticks: Array) -> Column:
        counts = self.start + self.step * ticks
        if self.unit == "number":
            return Column(counts.astype(float))
        if self.unit == "weekday":
            return Column.of(np.busday_offset(_EPOCH, counts.astype(np.int64)))
        if self.unit == "day":
            return Column(np.round(counts * MILLISECONDS_A_DAY) / MILLISECONDS_A_DAY, "date")
        months = counts.astype(np.int64) + np.array([[0], [1]])
        first, following = months.astype("datetime64[M]").astype("datetime64[D]").astype(float)
        return Column(np.minimum(first + self.day, following) - 1, "date")

    def written(self, ticks: Array) -> Column:
        """Return the times of these ticks, written as the table writes them."""
        if not self.quarters:
            return self.times(ticks)
        months = (self.start + self.step * ticks).astype(int).tolist()
        return Column.of([f"{1970 + month // 12} Q{month % 12 // 3 + 1}" for month in months])


def _dates(days: Array) -> Array:
    return np.floor(np.nan_to_num(days)).astype(np.int64).astype("datetime64[D]")


def _days_of_month(days: Array) -> Array:
    return (_dates(days) - _dates(days).astype("datetime64[M]")).astype(int) + 1


def _counted(unit: Unit, values: Array) -> Array:
    if unit == "month":
        return np.where(np.isnan(values), np.nan, _dates(values).astype("datetime64[M]").astype(float))
    if unit == "weekday":
        working = np.is_busday(_dates(values)) & ~np.isnan(values)
        return np.where(working, np.busday_count(_EPOCH, _dates(values)), np.nan)
    return values


def _likely_units(days: Array) -> list[Unit]:
    apart = np.diff(days)
    if apart.min() >= 25:
        # Months may be dated by their last working day, say; four-week periods are not months.
        four_weekly = len(days) > 2 and not (apart % 28).any()
        return ["day"] if four_weekly else ["month", "day"]
    weekdays = apart.min() == 1 and days[-1] - days[0] > 7 and np.is_busday(_dates(days)).all()
    return ["weekday"] if weekdays and not (apart % 1).any() else ["day"]


def _step(unit: Unit, counts: Array) -> float | None:
    apart = np.diff(counts)
    if not apart.min() > 0:
        return None
    ticks = np.append(0, np.cumsum(np.round(apart / apart.min())))
    step = float(counts[-1] - counts[0]) / ticks[-1]
    if unit == "day":
        step = round(step * MILLISECONDS_A_DAY) / MILLISECONDS_A_DAY
    slack = _SLACK if unit == "number" and (counts % 1).any() else 1e-3
    return float(step) if np.abs((counts - counts[0]) / step - ticks).max() <= slack else None

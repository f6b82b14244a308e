"""This module converts between a series' times and its grid. A *tick* counts steps from the first time."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from slang.core.tags import stored
from slang.data.table import MILLISECONDS_A_DAY, Array, Column

Unit = Literal["number", "month", "week", "weekday", "day"]
_EPOCH = np.datetime64(0, "D")
_FIRST_MONDAY = 4
# Decimal years are often rounded, as in 1949.083.
SLACK = 0.05
# Frequencies that R users give a year or a day, besides the whole numbers up to 366.
_FREQUENCIES = (365.25 / 14, 365.25 / 7, 365 / 7, 365.25, 1440, 8760, 8766)
_DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_NAMES = {
    ("month", 1): "monthly",
    ("month", 3): "quarterly",
    ("month", 12): "yearly",
    ("week", 1): "weekly",
    ("weekday", 1): "every weekday",
    ("day", 1): "daily",
    ("day", 7): "weekly",
    ("day", 1 / 24): "hourly",
}


@stored("series.clock")
@dataclass(frozen=True)
class Clock:
    """A `Clock` converts between times and ticks.

    Tick 0 is at `start`, and ticks are `step` apart; both count `unit`s since 1970, or plain numbers. Monthly
    dates fall on `day`, or on the last day of a shorter month. `quarters` are written `2024 Q1`. The unit
    "week" is Stata's, of which each year has 52.

    If there are `opened` places, which count steps from the start of Monday, only those have ticks. A `local`
    clock counts what the wall clock shows, and any other counts UTC. `zone` is where the times were taken.
    """

    unit: Unit
    start: float
    step: float
    day: int = 1
    quarters: bool = False
    opened: tuple[int, ...] = ()
    local: bool = False
    zone: str | None = None

    @cached_property
    def period(self) -> int:
        """Count a season's ticks: a year of months or weeks, a week of days, a day of hours, or an hour."""
        if self.opened:
            days = self._week[self._week.any(axis=1)]
            alike = (days == days[0]).all() and days[0].sum() > 1
            return int(days[0].sum()) if alike else len(self.opened)
        if self.unit == "day":
            cycle = 364 if self.step > 1 else 7 if self.step == 1 else 1 if self.step > 1 / 289 else 1 / 24
        else:
            cycle = {"month": 12, "week": 52, "weekday": 5, "number": 1}[self.unit]
        ticks = cycle / self.step
        usual = self.unit == "number" and any(abs(ticks / each - 1) < 1e-3 for each in _FREQUENCIES)
        whole = 1 <= round(ticks) <= 366 and abs(ticks - round(ticks)) < SLACK
        return round(ticks) if usual or whole else 1

    @property
    def frequency(self) -> str:
        if (self.unit, self.step) in _NAMES:
            said = _NAMES[self.unit, self.step]
        elif self.unit == "day" and self.step < 1:
            said = f"every {self.step * 24 * 60:.6g} min"
        else:
            said = f"every {self.step:.6g}" + ("" if self.unit == "number" else f" {self.unit}s")
        if self.opened and not (days := self._week.any(axis=1)).all():
            said += " except " + ", ".join(_DAYS[day] for day in np.flatnonzero(~days))
        return f"{said} in opening hours" if self.opened and not self._week[days].all() else said

    @cached_property
    def _week(self) -> Array:
        """Whether each step is open, with a row for each day of the week."""
        week = np.zeros(7 * round(1 / self.step), bool)
        week[list(self.opened)] = True
        return week.reshape(7, -1)

    @cached_property
    def place(self) -> int:
        """The number of steps, open or not, to tick 0 from a fixed time. For days, that is a Monday."""
        return int(np.floor((self.start - (_FIRST_MONDAY if self.unit == "day" else 0)) / self.step + 1e-4))

    @cached_property
    def phase(self) -> int:
        """The number of ticks to tick 0 from that fixed time, which puts series in step with each other."""
        return int(self._open_before(np.array(self.place))) if self.opened else self.place

    def _open_before(self, places: Array) -> Array:
        weeks, within = np.divmod(places, self._week.size)
        return weeks * len(self.opened) + np.searchsorted(self.opened, within)

    def ticks(self, times: Column) -> Array:
        """Return each time's tick, or NaN for a time that is missing, closed or between two ticks."""
        if self.local and times.zone:
            times = times.in_zone(self.zone).wall_clock()
        exact = (counts_of(self.unit, times.values) - self.start) / self.step
        steps = np.round(exact)
        steps[np.abs(exact - steps) > SLACK] = np.nan
        if not self.opened:
            return steps
        places = np.nan_to_num(steps).astype(np.int64) + self.place
        has_tick = self._week.ravel()[places % self._week.size] & ~np.isnan(steps)
        return np.where(has_tick, self._open_before(places) - self.phase, np.nan)

    def _counts(self, ticks: Array) -> Array:
        if self.opened:
            weeks, within = np.divmod(ticks.astype(np.int64) + self.phase, len(self.opened))
            ticks = weeks * self._week.size + np.array(self.opened)[within] - self.place
        return self.start + self.step * ticks

    def from_tick(self, tick: int) -> Clock:
        """Return the same grid, with tick 0 at this one."""
        return replace(self, start=float(self._counts(np.array([tick]))[0])) if tick else self

    def times(self, ticks: Array) -> Column:
        counts = self._counts(ticks)
        if self.unit == "number":
            return Column(counts.astype(float))
        if self.unit == "weekday":
            return Column.of(np.busday_offset(_EPOCH, counts.astype(np.int64)))
        if self.unit == "week":
            years, weeks = np.divmod(counts.astype(np.int64), 52)
            return Column.of(years.astype("datetime64[Y]").astype("datetime64[D]") + 7 * weeks)
        if self.unit == "day":
            days = Column(np.round(counts * MILLISECONDS_A_DAY) / MILLISECONDS_A_DAY, "date")
            return days if self.local else days.in_zone(self.zone)
        months = counts.astype(np.int64) + np.array([[0], [1]])
        first, following = months.astype("datetime64[M]").astype("datetime64[D]").astype(float)
        return Column(np.minimum(first + self.day, following) - 1, "date")

    def written(self, ticks: Array) -> Column:
        """Return the times of these ticks, as reports show them."""
        if not self.quarters:
            return self.times(ticks)
        months = self._counts(ticks).astype(int).tolist()
        return Column.of([f"{1970 + month // 12} Q{month % 12 // 3 + 1}" for month in months])


def _dates(days: Array) -> Array:
    return np.floor(np.where(np.isnan(days), 0, days)).astype(np.int64).astype("datetime64[D]")


def days_into(days: Array, unit: str) -> Array:
    """Return how many days each date is after the first of its month ("M") or year ("Y")."""
    dates = _dates(days)
    return (dates - dates.astype(f"datetime64[{unit}]")).astype(int)


def counts_of(unit: Unit, values: Array) -> Array:
    """Return days since 1970 as units since then."""
    if unit in ("number", "day"):
        return values
    dates = _dates(values)
    if unit == "month":
        counts = dates.astype("datetime64[M]").astype(float)
    elif unit == "week":
        counts = 52 * dates.astype("datetime64[Y]").astype(float) + days_into(values, "Y") / 7
    else:
        counts = np.where(np.is_busday(dates), np.busday_count(_EPOCH, dates), np.nan)
    return np.where(np.isnan(values), np.nan, counts)

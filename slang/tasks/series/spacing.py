"""This module finds the clock that a series' times keep to."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from slang.data.table import MILLISECONDS_A_DAY, Array, Column
from slang.data.zones import offset_label
from slang.tasks.series.clock import SLACK, Clock, Unit, counts_of, days_into
from slang.tasks.series.opening import open_places

MINUTES_A_DAY = 1440
WEEKDAYS = (0, 1, 2, 3, 4)


def clock_of(times: Column, sparse: bool = False) -> Clock | None:
    """Find the coarsest grid that holds the times, which must be sorted, distinct and at least two.

    If they may be `sparse`, no two of them need be one step apart.
    """
    if times.kind != "date":
        step = _step("number", times.values) or (sparse and _common_step(times.values, 1))
        return Clock("number", float(times.values[0]), step) if step else None
    utc = _of_dates(times.values, sparse)
    if not times.zone:
        return utc
    wall = times.wall_clock().values
    local = _of_dates(wall, sparse) if (np.diff(wall) > 0).all() else None
    clocks = []
    if local:
        clocks.append(replace(local, local=True, zone=times.zone.name))
    if utc:
        # Hours that run through the night go on evenly when the clocks change. Days and opening hours do not.
        runs_on = utc.unit == "day" and utc.step < 1 and not utc.opened
        zone = times.zone.name or offset_label(times.offsets[-1]) or None
        clocks.insert(0 if runs_on else 1, replace(utc, zone=zone))
    return min(clocks, key=lambda clock: clock.ticks(times.take(slice(-1, None)))[0], default=None)


def _of_dates(days: Array, sparse: bool) -> Clock | None:
    apart = np.diff(days)
    # Months may be dated by their last working day, say; four-week periods are not months.
    if apart.min() >= 25 and (len(days) == 2 or (apart % 28).any()):
        months = counts_of("month", days)
        if step := _step("month", months) or (sparse and _common_step(months, 1)):
            return Clock("month", float(months[0]), step, int(days_into(days, "M").max()) + 1)
    if apart.min() == 7 and (apart % 7).any() and not ((weeks := counts_of("week", days)) % 1).any():
        return Clock("week", float(weeks[0]), 1.0)
    even = _step("day", days)
    if not (step := even or _common_step(days, MINUTES_A_DAY)):
        return None
    clock = _with_opening(Clock("day", float(days[0]), step), days)
    return clock if even or sparse or (clock.opened and _is_dense(clock, days)) else None


def _is_dense(clock: Clock, days: Array) -> bool:
    return bool(clock.ticks(Column(days[-1:], "date"))[0] < 1.25 * len(days))


def _with_opening(clock: Clock, days: Array) -> Clock:
    a_day, steps = round(1 / clock.step), np.round((days - days[0]) / clock.step).astype(np.int64)
    if steps[-1] < len(days) or a_day > MINUTES_A_DAY or abs(a_day * clock.step - 1) > 1e-6:
        return clock
    opened = open_places(steps + clock.place, a_day)
    if a_day == 1 and opened == WEEKDAYS and not days[0] % 1:
        return Clock("weekday", float(counts_of("weekday", days[:1])[0]), 1.0)
    return replace(clock, opened=opened)


def _step(unit: Unit, counts: Array) -> float | None:
    """Return the least distance between the counts, if all the others are multiples of it."""
    apart = np.diff(counts)
    if not apart.min() > 0:
        return None
    ticks = np.append(0, np.cumsum(np.round(apart / apart.min())))
    step = float(counts[-1] - counts[0]) / ticks[-1]
    if unit == "day":
        step = round(step * MILLISECONDS_A_DAY) / MILLISECONDS_A_DAY
    slack = SLACK if unit == "number" and (counts % 1).any() else 1e-3
    return float(step) if step and np.abs((counts - counts[0]) / step - ticks).max() <= slack else None


def _common_step(counts: Array, parts: int) -> float | None:
    """Return the greatest common divisor of the distances, if each is a whole number of `parts` of a unit."""
    apart = np.diff(counts) * parts
    whole = np.round(apart)
    if not (whole.min() >= 1 and whole.max() < 2**53 and np.abs(apart - whole).max() < 1e-3):
        return None
    return int(np.gcd.reduce(whole.astype(np.int64))) / parts

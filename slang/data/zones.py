"""This module handles time zones: how far the wall clock was ahead of UTC at each time of a column."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, TypeAlias

import numpy as np

from slang.core.errors import SlangError
from slang.core.tags import stored

Array: TypeAlias = np.ndarray[Any, Any]
SECONDS_A_DAY = 86_400
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Python's dates run from the year 1 to 9999.
_FIRST_DAY, _LAST_DAY = -719_160, 2_932_894


@stored("zone")
@dataclass(frozen=True, eq=False)
class Zone:
    """A zone holds the seconds by which clocks were ahead of UTC at `instants`, in days since 1970.

    An offset is NaN where a time was given without one. `name` is a zone such as `Europe/Oslo`, if known.
    """

    instants: Array
    offsets: Array
    name: str | None = None

    @staticmethod
    def named(name: str, instants: Array) -> Zone:
        """Return the offsets that a zone such as `Europe/Oslo` or `+05:30` has at these instants."""
        rules = _rules(name)

        def offsets(days: Array) -> Array:
            distinct, places = np.unique(days, return_inverse=True)
            times = ((_EPOCH + timedelta(day)).astimezone(rules) for day in distinct.tolist())
            return np.array([(time.utcoffset() or timedelta()).total_seconds() for time in times])[places]

        # Only the times of a day on which the clocks change are looked up one by one.
        days = np.clip(np.nan_to_num(instants), _FIRST_DAY, _LAST_DAY)
        found = offsets(np.floor(days))
        changing = found != offsets(np.floor(days) + 1)
        found[changing] = offsets(days[changing])
        return Zone(instants, found, name)

    def offsets_at(self, instants: Array) -> Array:
        """Return these instants' offsets. One that is new, such as a mean, takes the previous one's."""
        if instants is self.instants or np.array_equal(instants, self.instants, equal_nan=True):
            return self.offsets
        if self.name:
            return Zone.named(self.name, instants).offsets
        if not len(self.instants):
            return np.full(len(instants), np.nan)
        order = np.argsort(self.instants, kind="stable")
        before = np.searchsorted(self.instants[order], instants, side="right") - 1
        return self.offsets[order[np.maximum(before, 0)]]


def offset_label(seconds: float) -> str:
    """Return an offset as ISO 8601 writes it, such as `+05:30`, or "" for NaN."""
    if seconds != seconds:
        return ""
    minutes, rest = divmod(abs(int(seconds)), 60)
    label = f"{'-' if seconds < 0 else '+'}{minutes // 60:02}:{minutes % 60:02}"
    return f"{label}:{rest:02}" if rest else label


def _rules(name: str) -> tzinfo | None:
    from zoneinfo import ZoneInfo

    try:
        return datetime.strptime(name, "%z").tzinfo if name.startswith(("+", "-")) else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        hint = "Save the times in UTC, or in a zone such as Europe/Oslo."
        raise SlangError(f"There is no time zone `{name}`.", hint) from None

"""These functions make dates and take them apart."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from slang.core.errors import SlangError
from slang.data.expressions.functions import Context, Function, X
from slang.data.expressions.operators import dates
from slang.data.table import Array, Column


@Function(name="as.Date", params={"x": X})
def as_date(context: Context, x: Column) -> Column:
    """Makes a date from text such as "2024-03-31", from days since 1970, or from a time."""
    return Column(np.floor(x.wall_clock().values), "date") if x.kind == "date" else dates(x)


def _part(name: str, doc: str, take: Callable[[Array], Array]) -> Function:
    def run(context: Context, x: Column) -> Column:
        if x.kind != "date":
            raise SlangError(f"`{name}` needs a date.", "Convert it with `as.Date`.")
        return Column(np.where(x.missing, np.nan, take(x.as_datetimes())))

    return Function(name=name, doc=doc, params={"x": X})(run)


def _count(times: Array, unit: str) -> Array:
    return times.astype(f"datetime64[{unit}]").astype(np.int64)


def _day_of_month(times: Array) -> Array:
    return _count(times, "D") - _count(times.astype("datetime64[M]"), "D") + 1


year = _part("year", "A date's year.", lambda times: _count(times, "Y") + 1970)
month = _part("month", "A date's month, from 1.", lambda times: _count(times, "M") % 12 + 1)
day = _part("day", "A date's day of the month.", _day_of_month)
hour = _part("hour", "A time's hour, from 0 to 23.", lambda times: _count(times, "h") % 24)
weekday = _part(
    "weekday", "A date's day of the week; Monday is 1.", lambda times: (_count(times, "D") + 3) % 7 + 1
)

"""This module reads times that a table holds as text or as codes, such as `2019-W02` and `199507`."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from slang.core.errors import SlangError
from slang.core.tags import stored
from slang.data.dates import are_fiscal_years, date
from slang.data.table import Array, Column

_YEAR, _GAP = r"(?P<year>\d{4})", r"[-/ .:_']?"
_ANY_YEAR = r"(?P<year>\d{4}|\d\d)"
_FORMS = (
    rf"{_ANY_YEAR}{_GAP}Q(?P<quarter>[1-4])",
    rf"Q(?P<quarter>[1-4]) ?{_GAP}{_ANY_YEAR}",
    rf"(?P<quarter>[1-4])Q{_GAP}{_ANY_YEAR}",
    rf"{_YEAR}{_GAP}[HS](?P<half>[12])",
    rf"[HS](?P<half>[12]){_GAP}{_YEAR}",
    rf"{_YEAR}(?:{_GAP}M|[-/_])(?P<month>\d\d?)",
    rf"M?(?P<month>\d\d?)[-/ .]{_YEAR}",
    rf"(?P<name>[a-z]{{3,9}})\.? ?{_GAP}{_ANY_YEAR}",
    rf"{_ANY_YEAR}{_GAP}(?P<name>[a-z]{{3,9}})",
    rf"{_YEAR}{_GAP}W(?:k|eek)? ?(?P<week>\d\d?)(?:-(?P<weekday>[1-7]))?",
    rf"W(?:k|eek)? ?(?P<week>\d\d?)[-/ ,]+{_YEAR}",
)
# The lowest and highest number of each code. A week is tried after a month, which has the same digits.
_CODES = {
    "YYYY.MM": (1600, 2200),
    "YYYYQ": (1600e1, 2200e1),
    "YYYYMM": (1600e2, 2200e2),
    "YYYYWW": (1600e2, 2200e2),
    "YYYYDDD": (1600e3, 2200e3),
    "YYYYMMDD": (1600e4, 2200e4),
    "YYYYMMDDhh": (1600e6, 2200e6),
    "YYYYMMDDhhmm": (1600e8, 2200e8),
    "YYYYMMDDhhmmss": (1600e10, 2200e10),
    "seconds since 1970": (3e8, 4e9),
    "milliseconds since 1970": (3e11, 4e12),
}
_A_DAY = {"seconds since 1970": 86_400, "milliseconds since 1970": 86_400_000}


@stored("series.spelling")
@dataclass(frozen=True)
class Spelling:
    """A `Spelling` says how a column writes its times. A period is read as the first day that it covers.

    `code` names the digits of numbers, or is "fiscal" for text such as `2008-09`. Weeks are ISO's, or start
    on `sunday` as in epidemiology. A year of two digits is `earliest` or later.
    """

    code: str = ""
    sunday: bool = False
    earliest: int = 1969

    @staticmethod
    def of(column: Column) -> Spelling:
        """Find the spelling that makes a time of every value, or leaves plain numbers as they are."""
        if column.kind == "factor":
            column = column.without_unused_levels()
            if (numbers := _as_numbers(column)) is None:
                return _of_text(column)
            column = numbers
        values = np.unique(column.values[~column.missing])
        if column.kind == "number" and len(values):
            for code, (low, high) in _CODES.items():
                for each in (Spelling(code), Spelling(code, True)):
                    if low <= values[0] and values[-1] < high and each._suits(values):
                        return each
        return Spelling()

    def _suits(self, values: Array) -> bool:
        if self.code in _A_DAY:
            return not (values % (_A_DAY[self.code] / 1440)).any()
        if self.code == "YYYY.MM" and len(np.unique(np.round(values % 1, 2))) < 3:
            return False
        return not np.isnan(self._decoded(values)).any()

    def times(self, column: Column) -> Column:
        """Return dates, or plain numbers. Raise an error for a value that is no time."""
        if column.kind == "factor":
            used = column.without_unused_levels()
            if (numbers := _as_numbers(used)) is not None:
                return self.times(numbers)
            times = Column(used.per_level(np.array([_day(level, self) for level in used.levels])), "date")
        elif column.kind == "number" and self.code in _CODES:
            times = Column(self._decoded(column.values), "date")
        else:
            return column
        if len(unread := np.flatnonzero(times.missing & ~column.missing)):
            hint = "Use dates, `2024-03`, `2024 Q1`, `2024-W09` or whole numbers."
            raise SlangError(f"`{column.take(unread[:1]).tolist()[0]}` is not a time.", hint)
        return times

    def _decoded(self, values: Array) -> Array:
        if self.code in _A_DAY:
            return values / _A_DAY[self.code]
        digits = np.nan_to_num(np.round(values * 100, 6) if "." in self.code else values)
        rest, part = digits.astype(np.int64), {}
        for letters in reversed(re.findall(r"Q|MM|WW|D+|hh|mm|ss", self.code)):
            rest, part[letters] = np.divmod(rest, 10 ** len(letters))
        if "WW" in part:
            days = _week(rest, part["WW"], self.sunday)
        elif "DDD" in part:
            days = _month(rest, 1) + part["DDD"] - 1
            days[(part["DDD"] < 1) | (days >= _month(rest + 1, 1))] = np.nan
        else:
            month, day = 3 * part["Q"] - 2 if "Q" in part else part["MM"], part.get("DD", 1)
            days = _month(rest, month) + day - 1
            days[(month < 1) | (month > 12) | (day < 1) | (days >= _month(rest, month + 1))] = np.nan
        for letters, limit, in_a_day in (("hh", 24, 24), ("mm", 59, 1440), ("ss", 59, 86_400)):
            if letters in part:
                days = np.where(part[letters] > limit, np.nan, days + part[letters] / in_a_day)
        return np.where((digits % 1 == 0) & ~np.isnan(values), days, np.nan)


def in_quarters(column: Column) -> bool:
    """Return whether the column is text such as `2024 Q1`."""
    used = column.without_unused_levels().levels if column.kind == "factor" else ()
    return bool(used) and all("quarter" in _parts(level) for level in used)


def _as_numbers(factor: Column) -> Column | None:
    if not all(level.isascii() and level.isdigit() for level in factor.levels):
        return None
    return Column(factor.per_level(np.array(factor.levels, float)))


def _of_text(column: Column) -> Spelling:
    if are_fiscal_years(column.levels):
        return Spelling("fiscal")
    parts = list(map(_parts, column.levels))
    if all("name" in each and len(each["year"]) == 2 for each in parts):
        _refuse_days_of_months(column, parts)
    short = sorted({int(each["year"]) for each in parts if len(each.get("year", "")) == 2})
    earliest = Spelling.earliest
    if short:
        # The years run on from the widest gap between them, so that `Dec-68` comes before `Jan-69`.
        first = short[int(np.argmax(np.diff(short, prepend=short[-1] - 100)))]
        earliest = first + (2000 if first < 45 else 1900)
    iso = Spelling(earliest=earliest)
    sunday = any(np.isnan(_day(level, iso)) for level in column.levels)
    return Spelling(sunday=sunday, earliest=earliest)


def _refuse_days_of_months(column: Column, parts: Sequence[dict[str, str]]) -> None:
    """`Apr-19` is a month of 2019, unless the rows go on to `Apr-20` and so lack their year."""
    months = np.unique([each["name"] for each in parts], return_inverse=True)[1]
    numbers = np.array([int(each["year"]) for each in parts])
    moved = np.diff(column.values) != 0
    within = (np.diff(column.per_level(months)) == 0)[moved]
    if months.any() and numbers.min() >= 1 and numbers.max() <= 31 and within.mean() > 0.5:
        raise SlangError(
            f"Times such as `{column.levels[0]}` may be days with no year, or months.",
            "Write the year with four digits.",
        )


@functools.lru_cache(4096)
def _parts(text: str) -> dict[str, str]:
    found = next(filter(None, (re.fullmatch(form, text, re.ASCII | re.IGNORECASE) for form in _FORMS)), None)
    return {name: part for name, part in found.groupdict().items() if part} if found else {}


def _day(text: str, spelling: Spelling) -> float:
    if spelling.code == "fiscal":
        return date(f"{text[:4]}-01-01", False)
    if not (part := _parts(text)):
        # pandas writes a week as `2019-01-07/2019-01-13`.
        return date(re.sub(r"/\d{4}-\d\d-\d\d$", "", text), False) if text[:4].isdigit() else np.nan
    year = int(part["year"])
    if len(part["year"]) == 2:
        year = spelling.earliest + (year - spelling.earliest) % 100
    if "week" in part:
        return float(_week(year, int(part["week"]), spelling.sunday)) + int(part.get("weekday", 1)) - 1
    if "name" in part:
        return date(f"{part['name']} {year}", False)
    month = int(part.get("month", 1)) + 3 * int(part.get("quarter", 1)) + 6 * int(part.get("half", 1)) - 9
    return date(f"{year}-{month}-1", False)


def _month(year: Array | int, month: Array | int) -> Array:
    months = np.asarray(12 * (year - 1970) + month - 1).astype("datetime64[M]")
    return months.astype("datetime64[D]").astype(float)


def _week(year: Array | int, week: Array | int, sunday: bool) -> Array:
    """Return the first day of a week, or NaN if the year lacks it. Week 1 holds 4 January."""
    fourths = _month(year, 1) + 3, _month(year + 1, 1) + 3
    first, following = (day - (day + (4 if sunday else 3)) % 7 for day in fourths)
    day = first + 7 * (week - 1)
    return np.where((day >= first) & (day < following), day, np.nan)

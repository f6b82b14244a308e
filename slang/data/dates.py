"""Dates as people write them, as days since 1970."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Sequence
from datetime import datetime

import numpy as np

from slang.data.table import Array, Column

ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?)?", re.ASCII)

_EPOCH = datetime(1970, 1, 1)
_MONTHS = "january february march april may june july august september october november december"
_MONTH = {name[:size]: index for index, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, 9)}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAYS = (
    r"(?P<year>\d{4})(?P<gap>[-/.])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",
    r"(?P<first>\d\d?)(?P<gap>[-/])(?P<second>\d\d?)(?P=gap)(?P<year>\d{4}|\d\d)",
    r"(?P<first>\d\d?)(?P<gap>\.)(?P<second>\d\d?)\.(?P<year>\d{4}|(?<=\d\d\.\d\d\.)\d\d)",
    _WEEKDAY + r"(?P<day>\d\d?)(?:st|nd|rd|th)?[- ]?(?P<month>[a-z]{3,9})[-,.]? ?(?P<year>\d{4}|\d\d)",
    _WEEKDAY + r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
    r"(?P<year>\d{4})年(?P<month>\d\d?)月(?:(?P<day>\d\d?)日)?",
    r"(?P<year>(?:1[6-9]|2[01])\d\d)[-/ ](?P<month>0[1-9]|1[0-2]|[a-z]{3,9})",
    r"(?P<month>[a-z]{3,9})[- ](?P<year>\d{4})",
)
_TIME = (
    r"(?:(?:T|,? )(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:Z|UTC|GMT|(?P<sign>[+-])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?)?"
)
_COULD_BE = re.compile(r"\d{4}|\d[-/.]\d+[-/.]\d|\d[- ]?[A-Za-z]{3}")


@functools.cache
def _patterns() -> list[re.Pattern[str]]:
    return [re.compile(day + _TIME, re.ASCII | re.IGNORECASE) for day in _DAYS]


def date(text: str, day_first: bool) -> float:
    """NaN for what is no date. A time with a zone is moved to UTC."""
    if not 6 <= len(text) < 60 or not _COULD_BE.search(text):
        return np.nan
    match = next(filter(None, (pattern.fullmatch(text) for pattern in _patterns())), None)
    if not match:
        return np.nan
    part = {name: found.lower() for name, found in match.groupdict().items() if found}
    if "first" in part:
        part["day"], part["month"] = (part["first"], part["second"])[:: 1 if day_first else -1]
    year, hour = int(part["year"]), int(part.get("hour", 0))
    if len(part["year"]) == 2:
        year += 2000 if year < 69 else 1900
    if "half" in part:
        hour = hour % 12 + 12 * (part["half"] == "pm")
    try:
        month = _MONTH.get(part["month"]) or int(part["month"])
        moment = datetime(year, month, int(part.get("day", 1)), hour, int(part.get("minute", 0)))
    except ValueError:
        return np.nan
    ahead = 3600 * int(part.get("zone_hours", 0)) + 60 * int(part.get("zone_minutes", 0))
    seconds = float(part.get("seconds", 0)) + (ahead if part.get("sign") == "-" else -ahead)
    return days(moment, seconds)


def days(moment: datetime, seconds: float = 0) -> float:
    return ((moment - _EPOCH).total_seconds() + seconds) / 86_400


def is_date(text: str) -> bool:
    return not (np.isnan(date(text, True)) and np.isnan(date(text, False)))


def are_months(values: Array) -> bool:
    """Whether these are the first days of more than twelve months, as in a monthly or quarterly series."""
    known = np.unique(values[~np.isnan(values)]).astype("datetime64[D]")
    return len(known) > 12 and bool((known == known.astype("datetime64[M]")).all())


def iso_dates(texts: Sequence[str]) -> Array | None:
    """The values, if all are like 2024-01-31, with or without a time."""
    if all(map(ISO.fullmatch, texts)):
        with contextlib.suppress(ValueError):
            return Column.of(np.array(texts, "datetime64[ms]")).values
    return None

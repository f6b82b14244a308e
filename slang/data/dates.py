"""This module reads dates as people write them, and gives days since 1970."""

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
_ZONE = r" ?(?:Z|UTC|GMT|(?:UTC|GMT)?(?P<sign>[+-])(?P<hours>[01]\d):?(?P<minutes>[0-5]\d)?)"
_ZONED = re.compile(
    rf":\d\d(?:\.\d+)?(?: ?[ap]m)?(?P<zone>{_ZONE})$", re.ASCII | re.IGNORECASE | re.MULTILINE
)
_FISCAL = re.compile(r"\d\d(\d\d)[-/](\d\d)", re.ASCII)
_TIME = (
    r"(?:(?:T|,? )(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    rf"(?:{_ZONE})?)?"
)
_COULD_BE = re.compile(r"\d{4}|\d[-/.]\d+[-/.]\d|\d[- ]?[A-Za-z]{3}")


@functools.cache
def _patterns() -> list[re.Pattern[str]]:
    return [re.compile(day + _TIME, re.ASCII | re.IGNORECASE) for day in _DAYS]


def date(text: str, day_first: bool) -> float:
    """Return the day and time that a text shows, whatever its zone, or NaN if it is no date."""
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
        hour = hour % 12 + (12 if part["half"] == "pm" else 0)
    try:
        month = _MONTH.get(part["month"]) or int(part["month"])
        moment = datetime(year, month, int(part.get("day", 1)), hour, int(part.get("minute", 0)))
    except ValueError:
        return np.nan
    return days(moment, float(part.get("seconds", 0)))


def offsets(texts: Sequence[str]) -> Array:
    """Return the seconds by which each time's zone is ahead of UTC, or NaN where a text gives no zone."""
    if not _ZONED.search("\n".join(texts)):
        return np.full(len(texts), np.nan)
    return np.array([_offset(zone) if (zone := _ZONED.search(text)) else np.nan for text in texts])


def _offset(zone: re.Match[str]) -> float:
    seconds = 3600.0 * int(zone["hours"] or 0) + 60 * int(zone["minutes"] or 0)
    return -seconds if zone["sign"] == "-" else seconds


def days(moment: datetime, seconds: float = 0) -> float:
    return ((moment - _EPOCH).total_seconds() + seconds) / 86_400


def is_date(text: str) -> bool:
    return not (np.isnan(date(text, True)) and np.isnan(date(text, False)))


def are_months(values: Array) -> bool:
    """Return whether these are the first days of over twelve months, as in a monthly series."""
    known = np.unique(values[~np.isnan(values)]).astype("datetime64[D]")
    return len(known) > 12 and bool((known == known.astype("datetime64[M]")).all())


def are_fiscal_years(texts: Sequence[str]) -> bool:
    """Return whether all are a year and the next, like `2008-09`, which could be taken for a month."""
    found = map(_FISCAL.fullmatch, texts)
    return all(years and (int(years[1]) + 1) % 100 == int(years[2]) for years in found)


def iso_dates(texts: Sequence[str]) -> Array | None:
    """Return the days and times shown if all are like 2024-01-31, with or without a time and a zone."""
    if texts and _ZONED.search(texts[0]):
        texts = [text[: zone.start("zone")] if (zone := _ZONED.search(text)) else text for text in texts]
    if all(map(ISO.fullmatch, texts)):
        with contextlib.suppress(ValueError):
            return Column.of(np.array(texts, "datetime64[ms]")).values
    return None

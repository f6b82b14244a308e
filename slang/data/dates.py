"""This module reads dates as people write them, and gives days since 1970."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from slang.data.shapes import Alike, Texts
from slang.data.table import Array, Column

_MONTHS = "january february march april may june july august september october november december"
_MONTH = {name[:size]: index for index, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, 9)}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
# These patterns take any digit wherever they take one, so that all texts of a shape match alike.
_DAYS = (
    r"(?P<year>\d{4})(?P<gap>[-/.])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",
    r"(?P<first>\d\d?)(?P<gap>[-/])(?P<second>\d\d?)(?P=gap)(?P<year>\d{4}|\d\d)",
    r"(?P<first>\d\d?)(?P<gap>\.)(?P<second>\d\d?)\.(?P<year>\d{4}|(?<=\d\d\.\d\d\.)\d\d)",
    _WEEKDAY + r"(?P<day>\d\d?)(?:st|nd|rd|th)?[- ]?(?P<month>[a-z]{3,9})[-,.]? ?(?P<year>\d{4}|\d\d)",
    _WEEKDAY + r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
    r"(?P<year>\d{4})年(?P<month>\d\d?)月(?:(?P<day>\d\d?)日)?",
    r"(?P<year>(?P<century>\d\d)\d\d)[-/ ](?P<month>\d\d|[a-z]{3,9})",
    r"(?P<month>[a-z]{3,9})[- ](?P<year>\d{4})",
)
_ZONE = r" ?(?:Z|UTC|GMT|(?:UTC|GMT)?(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?)"
_ZONED = re.compile(rf":\d\d(?:\.\d+)?(?: ?[ap]m)?{_ZONE}$", re.ASCII | re.IGNORECASE | re.MULTILINE)
_ISO = re.compile(
    rf"\d{{4}}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{{1,9}})?)?(?P<zone>(?i:{_ZONE}))?)?", re.ASCII
)
_FISCAL = re.compile(r"\d\d(\d\d)[-/](\d\d)", re.ASCII)
_TIME = (
    r"(?:(?:T|,? )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<seconds>(?P<whole>\d\d)(?:\.\d+)?))?"
    rf" ?(?P<half>[ap]m)?(?:{_ZONE})?)?"
)
_COULD_BE = re.compile(r"\d{4}|\d[-/.]\d+[-/.]\d|\d[- ]?[A-Za-z]{3}")
# This gives the number in a named group: that of one text, or an array for all texts of its shape.
_Field = Callable[[str], Any]
# This gives what the fields of a match stand for, and whether they are possible.
_Meaning = Callable[[re.Match[str], _Field], tuple[Any, Any]]


@functools.cache
def _patterns() -> list[re.Pattern[str]]:
    return [re.compile(day + _TIME, re.ASCII | re.IGNORECASE) for day in _DAYS]


def date(text: str, day_first: bool) -> float:
    """Return the day and time that a text shows, whatever its zone, or NaN if it is no date."""
    return _of_text(_match(text), functools.partial(_days, day_first=day_first))


def values(texts: Iterable[str], day_first: bool) -> Array:
    """Return the `date` of each text."""
    return _read(texts, _match, functools.partial(_days, day_first=day_first))


def offsets(texts: Iterable[str]) -> Array:
    """Return the seconds by which each time's zone is ahead of UTC, or NaN where a text gives no zone."""
    return _read(texts, _ZONED.search, _offset)


def _match(text: str) -> re.Match[str] | None:
    if not 6 <= len(text) < 60 or not _COULD_BE.search(text):
        return None
    return next(filter(None, (pattern.fullmatch(text) for pattern in _patterns())), None)


def _read(texts: Iterable[str], find: Callable[[str], re.Match[str] | None], meaning: _Meaning) -> Array:
    return Texts.of(texts).read(
        lambda text: _of_text(find(text), meaning),
        lambda alike: _of_shape(find(alike.example), meaning, alike),
    )


def _of_text(match: re.Match[str] | None, meaning: _Meaning) -> float:
    if not match:
        return np.nan
    value, is_real = meaning(match, lambda name: (float if name == "seconds" else int)(match[name] or 0))
    return value if is_real else np.nan


def _of_shape(match: re.Match[str] | None, meaning: _Meaning, alike: Alike) -> Array | float:
    if not match:
        return np.nan

    def field(name: str) -> Any:
        if not match[name]:
            return 0
        if name == "seconds":
            return alike.decimal(*match.span(name), len(match[name].partition(".")[2]))
        return alike.whole(*match.span(name))

    value, is_real = meaning(match, field)
    return np.where(is_real, value, np.nan)


def _days(match: re.Match[str], field: _Field, day_first: bool) -> tuple[Any, Any]:
    """Return the days since 1970 that the fields show, and whether there is such a time."""
    part = match.groupdict()
    if "first" in part:
        day, month = (field("first"), field("second"))[:: 1 if day_first else -1]
    else:
        day = field("day") if part.get("day") else 1
        month = field("month") if part["month"].isdigit() else _MONTH.get(part["month"].lower(), 0)
    year, hour, minute, seconds = field("year"), field("hour"), field("minute"), field("seconds")
    if len(part["year"]) == 2:
        year = 1969 + (year - 1969) % 100
    if part["half"]:
        hour = hour % 12 + (12 if part["half"].lower() == "pm" else 0)
    days = _first_day(year, month) + day - 1
    is_real = (year > 0) & (month > 0) & (month <= 12) & (day > 0) & (days < _first_day(year, month + 1))
    is_real &= (hour < 24) & (minute < 60) & (field("whole") < 60) & _offset(match, field)[1]
    if "century" in part:
        # With no day, other years are more likely to be codes.
        is_real &= (year >= 1600) & (year < 2200)
    return (days * 86_400 + hour * 3600 + minute * 60 + seconds) / 86_400, is_real


def _first_day(year: Any, month: Any) -> Any:
    """Return the days from 1970 to the start of a month. Years that begin in March have leap days last."""
    months = 12 * year + month - 3
    year = months // 12
    return (
        365 * year + year // 4 - year // 100 + year // 400 + (153 * (months - 12 * year) + 2) // 5 - 719_468
    )


def _offset(zone: re.Match[str], field: _Field) -> tuple[Any, Any]:
    """Return the seconds by which a zone is ahead of UTC, and whether there can be such a zone."""
    hours, minutes = field("hours"), field("minutes")
    seconds = 3600.0 * hours + 60 * minutes
    return -seconds if zone["sign"] == "-" else seconds, (hours < 20) & (minutes < 60)


def is_date(text: str) -> bool:
    return not (np.isnan(date(text, True)) and np.isnan(date(text, False)))


def are_months(values: Array) -> bool:
    """Return whether these are the first days of over twelve months, as in a monthly series."""
    known = np.unique(values[~np.isnan(values)]).astype("datetime64[D]")
    return len(known) > 12 and bool((known == known.astype("datetime64[M]")).all())


def are_fiscal_years(texts: Iterable[str]) -> bool:
    """Return whether all are a year and the next, like `2008-09`, which could be taken for a month."""
    found = map(_FISCAL.fullmatch, texts)
    return all(years and (int(years[1]) + 1) % 100 == int(years[2]) for years in found)


def iso_dates(texts: Iterable[str]) -> Array | None:
    """Return the days and times shown if all are like 2024-01-31, with or without a time and a zone."""
    texts = Texts.of(texts)
    first = _ISO.fullmatch(texts[0]) if texts else None
    if texts and not first:
        return None
    is_zoned = bool(first and first["zone"])

    def length_before_zone(match: re.Match[str], field: _Field) -> tuple[int, Any]:
        if match["zone"]:
            return match.start("zone"), is_zoned and _offset(match, field)[1]
        return match.end(), True

    if np.isnan(lengths := _read(texts, _ISO.fullmatch, length_before_zone)).any():
        return None
    if is_zoned:
        texts = [text[:end] for text, end in zip(texts, lengths.astype(int).tolist())]
    with contextlib.suppress(ValueError):
        return Column.of(np.array(texts, "datetime64[ms]")).values
    return None

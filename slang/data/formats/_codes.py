"""This module decodes the labels, missing codes and dates of SPSS and Stata, and of R's haven."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from slang.data.cells import Cells, Reading
from slang.data.table import MILLISECONDS_A_DAY, Array, Column, number_label

_STATA_ORIGIN, _SPSS_ORIGIN = -3_653, -141_428  # 1960-01-01 and 1582-10-14, in days since 1970
_STATA_TIME = re.compile(r"%-?(?:t([cCdwmqh])|(d))")
_STATA_MONTHS = {"m": 1, "q": 3, "h": 6}
_SPSS_DATE = re.compile(r"[AEJS]?DATE|QYR|MOYR|WKYR|YMDHMS")
_SPSS_DURATION = re.compile(r"[DM]?TIME")


def decoded(
    name: str,
    codes: Array | list[str],
    labels: Mapping[Any, str],
    missing: Sequence[tuple[Any, Any]],
    display: str,
    reading: Reading,
) -> Cells | Column:
    """Return the column that numbers or texts stand for.

    `missing` has the ranges of codes that mean no answer, and `display` is a format such as `%td`.
    """
    text = isinstance(codes, list)
    values = np.array(codes, object) if text else np.asarray(codes)
    gaps = values == "" if text else np.isnan(values)
    if missing and (unanswered := _within(values, missing) & ~gaps).any():
        reading.infer("the codes that it declares missing as missing", name)
        values[unanswered], gaps = "" if text else np.nan, gaps | unanswered
    if not text and (days := _days(values, display)) is not None:
        return Column(days, "date")
    if _SPSS_DURATION.match(display):
        reading.infer("times as seconds", name)
    # Stata labels its kinds of missing value too, which have letters or NaN for codes.
    labels = {
        code: label.strip()
        for code, label in labels.items()
        if isinstance(code, str) == text and code == code and not _within(np.array([code]), missing)[0]
    }
    if labels and not reading.takes_numbers(name, plain=False):
        used = np.unique(known := values[~gaps])
        as_factor = reading.types.get(name) == "factor" or name in reading.like
        if as_factor or labels.keys() >= set(used.tolist()):
            levels = _levels(dict.fromkeys(used.tolist(), "") | labels, reading.like.get(name))
            order = {level: index for index, level in enumerate(dict.fromkeys(levels.values()))}
            found = np.full(len(values), np.nan)
            found[~gaps] = np.array([order[levels[code]] for code in used.tolist()])[
                np.searchsorted(used, known)
            ]
            return Column.coded(found, list(order))
        reading.infer("codes, as only some have labels,", name)
    return Cells.of(values.tolist(), verbatim=True) if text else Column(values)


def _within(values: Array, ranges: Sequence[tuple[Any, Any]]) -> Array:
    found = np.zeros(len(values), bool)
    for low, high in ranges:
        found |= (values >= low) & (values <= high)
    return found


def _levels(labels: Mapping[Any, str], trained: Column | None) -> dict[Any, str]:
    """Name a level for each code, in their order. A code shows where its label is blank or is shared."""
    spelled = {code: code if isinstance(code, str) else number_label(code) for code in sorted(labels)}
    uses = Counter(labels[code] or spelled[code] for code in spelled)
    known = set(() if trained is None else trained.levels)
    levels = {}
    for code, spelling in spelled.items():
        label = labels[code] or spelling
        level = label if uses[label] == 1 else f"{label} ({spelling})"
        # The training file may have had more labels or fewer.
        levels[code] = next((each for each in (level, label, spelling) if each in known), level)
    return levels


def _days(values: Array, display: str) -> Array | None:
    """Return the days since 1970, if the format is one of dates. A period is the day on which it starts."""
    if _SPSS_DATE.match(display):
        return (values + _SPSS_ORIGIN * 86_400) / 86_400
    if not (match := _STATA_TIME.match(display)):
        return None
    unit = match[1] or match[2]
    if unit in "cC":
        return (values + _STATA_ORIGIN * MILLISECONDS_A_DAY) / MILLISECONDS_A_DAY
    if unit == "d":
        return values + _STATA_ORIGIN
    # Each of Stata's years has 52 weeks, and the first starts on 1 January.
    months, days = (values // 52 * 12, values % 52 * 7) if unit == "w" else (values * _STATA_MONTHS[unit], 0)
    return Column.of(np.datetime64("1960-01") + months.astype("timedelta64[M]")).values + days

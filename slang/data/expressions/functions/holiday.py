"""This module defines `holiday`, which looks dates up in the `holidays` package."""

from __future__ import annotations

import functools

import numpy as np

from slang.core.errors import SlangError, listing, suggest
from slang.core.parallel import importing
from slang.core.params import Choice, String
from slang.data.expressions.functions import Context, Function, X
from slang.data.table import Array, Column

_MONTHS = {"month": 1, "quarter": 3, "year": 12}


@Function(
    params={
        "x": X,
        "country": String('The country\'s code, such as "US" or "DE".'),
        "region": String('The code of a state or province, such as "CA", for its own holidays too.', None),
        "within": Choice(
            "Count the holidays of the 7 days from each date, or of its month, quarter or year.",
            None,
            words=("week", *_MONTHS),
        ),
    }
)
def holiday(context: Context, x: Column, country: str, region: str | None, within: str | None) -> Column:
    """Whether a date is a public holiday, or the day on which one is observed."""
    if x.kind != "date":
        raise SlangError("`holiday` needs a date.", "Convert it with `as.Date`.")
    first = x.as_datetimes()[~x.missing].astype("datetime64[D]")
    after = first + (7 if within else 1)
    if within in _MONTHS:
        months = first.astype("datetime64[M]")
        months -= months.astype(np.int64) % _MONTHS[within]
        first, after = months.astype("datetime64[D]"), (months + _MONTHS[within]).astype("datetime64[D]")
    years = np.unique(np.append(first, after - 1).astype("datetime64[Y]").astype(np.int64)) + 1970
    days = np.concatenate([_holidays(country.upper(), region, year) for year in years.tolist() or [2000]])
    counts = np.full(len(x), np.nan)
    counts[~x.missing] = np.searchsorted(days, after) - np.searchsorted(days, first)
    return Column(counts, "number" if within else "logical")


@functools.lru_cache(1024)
def _holidays(country: str, region: str | None, year: int) -> Array:
    with importing:
        import holidays

        try:
            known = holidays.country_holidays(country)
        except NotImplementedError:
            hint = suggest(country, holidays.list_supported_countries()) or 'Use a code such as "US" or "DE".'
            raise SlangError(f"There are no holidays for the country `{country}`.", hint) from None
        if region and region not in (*known.subdivisions, *known.subdivisions_aliases):
            hint = f"It has {listing(known.subdivisions, 60) or 'none'}."
            raise SlangError(f"`{country}` has no region `{region}`.", hint)
        if not known.start_year <= year <= known.end_year:
            years = f"from {known.start_year} to {known.end_year}"
            raise SlangError(f"The holidays of `{country}` are known {years}, and not in {year}.")
        days = holidays.country_holidays(country, subdiv=region, years=year)
    return np.array(sorted(day for day in days if day.year == year), "datetime64[D]")

"""This module separates the season of a series from its trend."""

import math
from collections.abc import Sequence

import numpy as np

from slang.data.table import Array
from slang.models.forecasting.history import observed

MULTIPLE_PASSES = 2


def classical_season(y: Array, period: int, multiplicative: bool) -> Array:
    """Return one season, from the first time on, by comparing the series with its centred moving average."""
    weights = np.ones(period) if period % 2 else np.convolve(np.ones(period), [0.5, 0.5])
    known = ~np.isnan(y)
    # An average over a gap would hold part of the season, so it is used only if there is little else.
    trend = np.convolve(y, weights / period, "valid") if len(y) >= 2 * period else np.zeros(0)
    times = np.flatnonzero(~np.isnan(trend))
    if len(times) >= period:
        trend = np.interp(np.arange(len(y)), times + period // 2, trend[times], np.nan, np.nan)
    else:
        trend = np.full(len(y), y[known].mean())
    without = np.divide if multiplicative else np.subtract
    parts = without(y, trend)
    times = np.flatnonzero(~np.isnan(parts))
    sums, counts = (np.bincount(times % period, each, period) for each in (parts[times], None))
    season = np.where(counts > 0, sums / np.maximum(counts, 1), parts[times].mean())
    return without(season, season.mean())


def loess_seasons(y: Array, periods: Sequence[int]) -> tuple[Array, Array]:
    """Return a row for each season, and the trend. Several are found in turn (Bandara and others, 2021)."""
    from slang.models.forecasting.kernels.stl import decompose

    seasons = np.zeros((len(periods), len(y)))
    for _ in range(MULTIPLE_PASSES if len(periods) > 1 else 1):
        for index, period in enumerate(periods):
            window, seasons[index] = 11 + 4 * index, 0
            trend_window = math.ceil(1.5 * period / (1 - 1.5 / window)) | 1
            seasons[index], trend = decompose(y - seasons.sum(axis=0), period, window, trend_window)
    return seasons, trend


def seasonal_strength(y: Array, period: int) -> float:
    """Return the share of the variance about the trend that the season explains (Wang and others, 2006)."""
    (season,), trend = loess_seasons(y, [period])
    whole = observed(y - trend).var()
    return float(1 - observed(y - trend - season).var() / whole) if whole > 1e-20 * np.nanvar(y) > 0 else 0.0

"""This module defines the random walks: `naive`, `snaive` and `drift`."""

import numpy as np

from slang.core.errors import SlangError
from slang.data.table import Array
from slang.models.forecasting.forecaster import SmoothingModel
from slang.models.forecasting.history import History, forecaster, sigma_of


@forecaster("naive", SmoothingModel, shortest=lambda period: 1)
def naive(history: History) -> SmoothingModel:
    """Forecasts that the series stays at its last value."""
    y = history.values
    errors, shocks = _changes(y, 1)
    return SmoothingModel(
        method="Naive", sigma=sigma_of(shocks), shocks=shocks, errors=errors, level=y[-1], alpha=1
    )


@forecaster("snaive", SmoothingModel, shortest=lambda period: period)
def snaive(history: History) -> SmoothingModel:
    """Forecasts that each value repeats the one from a season before."""
    y, period = history.values, history.period
    season, age = (each[-period:] for each in _latest(y, period))
    if np.isnan(season).any():
        raise SlangError(
            f"`snaive` has no value to repeat at step {np.isnan(season).argmax() + 1}, "
            "as that time is a gap in every season.",
            "Train it on more seasons, or use `naive`.",
        )
    errors, shocks = _changes(y, period)
    sigma = sigma_of(shocks)
    return SmoothingModel(
        method=f"Seasonal naive[{period}]",
        sigma=sigma,
        shocks=shocks,
        errors=errors,
        level=0,
        season=season.copy(),
        gamma=1,
        outer_variance=(age - 1) * sigma**2,
    )


@forecaster("drift", SmoothingModel, shortest=lambda period: 2)
def drift(history: History) -> SmoothingModel:
    """Forecasts by extending the line through the first and the last value."""
    y, steps = history.values, len(history) - 1
    slope = (y[-1] - y[0]) / steps
    errors, shocks = _changes(y, 1, slope)
    sigma = sigma_of(shocks, 1)
    return SmoothingModel(
        method="Random walk with drift",
        sigma=sigma,
        shocks=shocks,
        errors=errors,
        coefficients={"drift": (slope, sigma / np.sqrt(steps))},
        level=y[-1],
        slope=slope,
        slope_error=sigma / np.sqrt(steps),
        alpha=1,
    )


def _latest(y: Array, period: int) -> tuple[Array, Array]:
    """Return the last value before each time at its place in the season, and how many seasons old it is.

    The times run on for a season past the end.
    """
    times = np.arange(len(y) + period)
    known = np.full(-(-len(times) // period) * period, -1)
    known[period : len(times)] = np.where(np.isnan(y), -1, times[:-period])
    source = np.maximum.accumulate(known.reshape(-1, period)).ravel()[: len(times)]
    return np.where(source < 0, np.nan, y[source]), np.maximum((times - source) // period, 1)


def _changes(y: Array, period: int, slope: float = 0) -> tuple[Array, Array]:
    """Return the errors, and the shocks: the errors scaled to one step where they span a gap."""
    before, age = (each[:-period] for each in _latest(y, period))
    errors = y - before - slope * age
    return errors, errors / np.sqrt(age)

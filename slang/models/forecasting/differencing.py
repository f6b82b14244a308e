"""This module differences a series, and tests how often that is needed to make it stationary."""

import numpy as np

from slang.data.table import Array
from slang.models.forecasting.history import observed
from slang.models.forecasting.seasons import seasonal_strength

STRONG_SEASON = 0.64
KPSS_5_PERCENT = 0.463
MOST_DIFFERENCES = 2


def differenced(values: Array, plain: int, seasonal: int, period: int) -> Array:
    """Difference along the last axis. A difference that involves a gap is a gap."""
    for lag in [period] * seasonal + [1] * plain:
        values = values[..., lag:] - values[..., :-lag]
    return values


def needs_seasonal_difference(y: Array, period: int) -> bool:
    enough = period > 1 and len(y) > 2 * period and len(observed(differenced(y, 0, 1, period))) > period
    return enough and seasonal_strength(y, period) > STRONG_SEASON


def differences_needed(y: Array, noise: float) -> int:
    """Return how many differences pass the KPSS test. A range within `noise` is no variation."""
    for count in range(MOST_DIFFERENCES):
        known = observed(differenced(y, count, 0, 1))
        if len(known) < 4 or np.ptp(known) <= noise or _kpss(known) < KPSS_5_PERCENT:
            return count
    return MOST_DIFFERENCES


def _kpss(y: Array) -> float:
    """Return the statistic of Kwiatkowski, Phillips, Schmidt and Shin (1992) for a constant level."""
    errors, lags = y - y.mean(), int(3 * np.sqrt(len(y)) / 13)
    echoes = sum((1 - lag / (lags + 1)) * (errors[lag:] @ errors[:-lag]) for lag in range(1, lags + 1))
    return float(np.sum(np.cumsum(errors) ** 2) / (len(y) * (errors @ errors + 2 * echoes)))

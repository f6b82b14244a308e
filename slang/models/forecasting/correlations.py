"""This module measures and tests the autocorrelation of a series that may have gaps."""

import numpy as np

from slang.data.table import Array
from slang.models.linear.inference import p_value, ratio


def autocorrelations(values: Array, lags: int) -> Array:
    """Return the autocorrelations at the lags from 1, from the pairs that have both values."""
    known = ~np.isnan(values)
    centred = np.where(known, values - values[known].sum() / max(known.sum(), 1), 0)
    products = np.array([centred[lag:] @ centred[:-lag] for lag in range(1, lags + 1)])
    return ratio(products, centred @ centred)


def partial_autocorrelations(correlations: Array) -> Array:
    """Return the partial autocorrelations, by Durbin and Levinson's recursion."""
    weights, partials = np.empty(0), []
    for lag, correlation in enumerate(correlations):
        before = correlations[:lag]
        partials.append(float(ratio(correlation - weights @ before[::-1], 1 - weights @ before)))
        weights = np.append(weights - partials[-1] * weights[::-1], partials[-1])
    return np.array(partials)


def ljung_box(residuals: Array, period: int, estimated: int) -> dict[str, float]:
    """Test for autocorrelation, over as many lags as R's `checkresiduals` takes."""
    count = int((~np.isnan(residuals)).sum())
    lags = max(min(2 * period if period > 1 else 10, round(len(residuals) / 5)), estimated + 3)
    statistic = np.nan
    if count > lags:
        squares = autocorrelations(residuals, lags) ** 2
        statistic = count * (count + 2) * np.sum(squares / (count - np.arange(1, lags + 1)))
    chance = float(p_value(np.asarray(statistic), lags - estimated, None))
    return {"ljung_box": statistic, "ljung_box_lags": lags, "ljung_box_p": chance}

"""This module computes p-values and confidence intervals.

Where the scale is known and not estimated, the degrees of freedom are None.
"""

from __future__ import annotations

import numpy as np

from slang.core.parallel import importing
from slang.data.table import Array


def quantile(level: float, df: float | None) -> float:
    """Return the half-width of an interval at this level, in standard errors."""
    with importing:
        from scipy import special

    return float(special.ndtri((1 + level) / 2) if df is None else special.stdtrit(df, (1 + level) / 2))


def ratio(top: Array | float, bottom: Array | float) -> Array:
    """Divide, giving NaN and not infinity where the denominator is not positive."""
    return top / np.where(np.greater(bottom, 0), bottom, np.nan)


def p_value(statistic: Array, df: Array | float, residual_df: float | None) -> Array:
    """Return the upper tail of F, or of chi-squared when `residual_df` is None."""
    with importing:
        from scipy import special

    return special.chdtrc(df, statistic) if residual_df is None else special.fdtrc(df, residual_df, statistic)


def wald_columns(estimates: Array, errors: Array, df: float | None) -> dict[str, Array]:
    statistic = ratio(estimates, errors)
    reach = quantile(0.95, df) * errors
    return {
        "estimate": estimates,
        "std_error": errors,
        "statistic": statistic,
        "p_value": p_value(statistic**2, 1, df),
        "low": estimates - reach,
        "high": estimates + reach,
    }

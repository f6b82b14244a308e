"""This module computes p-values and confidence intervals.

Where the scale is known and not estimated, the degrees of freedom are None.
"""

from __future__ import annotations

import numpy as np

from slang.core.parallel import importing
from slang.data.table import Array, Table
from slang.models.estimates import Estimates
from slang.tasks.tails import f_tail, t_quantile


def _is_usual(*dfs: Array | float | None) -> bool:
    """Tell whether each is one number of degrees of freedom that `slang.tasks.tails` is exact for."""
    return all(isinstance(df, int | float | np.integer) and 1 <= df <= 10**5 for df in dfs)


def quantile(level: float, df: Array | float | None) -> Array:
    """Return the half-width of an interval at this level, in standard errors."""
    if _is_usual(df) and 0.5 <= level < 1:
        return np.vectorize(t_quantile, [float])(level, df)[()]
    with importing:
        from scipy import special

    return special.ndtri((1 + level) / 2) if df is None else special.stdtrit(df, (1 + level) / 2)


def ratio(top: Array | float, bottom: Array | float) -> Array:
    """Divide, giving NaN and not infinity where the denominator is not positive."""
    return top / np.where(np.greater(bottom, 0), bottom, np.nan)


def p_value(statistic: Array, df: Array | float, residual_df: Array | float | None) -> Array:
    """Return the upper tail of F, or of chi-squared when `residual_df` is None."""
    if _is_usual(df, residual_df) and np.size(statistic) <= 100:
        with np.errstate(all="ignore"):
            return np.vectorize(f_tail, [float])(statistic, df, residual_df)[()]
    with importing:
        from scipy import special

    return special.chdtrc(df, statistic) if residual_df is None else special.fdtrc(df, residual_df, statistic)


def wald_columns(
    estimates: Array, errors: Array, df: Array | float | None, level: float = 0.95
) -> dict[str, Array]:
    statistic = ratio(estimates, errors)
    reach = quantile(level, df) * errors
    return {
        "estimate": estimates,
        "std_error": errors,
        "statistic": statistic,
        "p_value": p_value(statistic**2, 1, df),
        "low": estimates - reach,
        "high": estimates + reach,
    }


def term_columns(names: tuple[str, ...], equations: tuple[str, ...]) -> dict[str, list[str]]:
    """Return the columns that label a table of coefficients, which lists one equation after another."""
    if not equations:
        return {"term": list(names)}
    return {"class": [name for name in equations for _ in names], "term": list(names) * len(equations)}


def coefficient_table(estimates: Estimates) -> Table:
    """Return the table of the `coef` report, with Wald tests and 95% bounds."""
    labels = term_columns(estimates.names, estimates.equations)
    return Table.of(labels | wald_columns(estimates.values, estimates.errors, estimates.df))

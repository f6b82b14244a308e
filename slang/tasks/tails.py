"""This module has the tails of the t, F and binomial distributions, for one number at a time.

Most studies print a few p-values, and importing `scipy.special` for them would be a fifth of a small run.
"""

from __future__ import annotations

import itertools
import math
from statistics import NormalDist


def f_tail(statistic: float, df: float, residual_df: float) -> float:
    """Return the chance that F exceeds a statistic. The square of t is F with a `df` of 1."""
    if not statistic >= 0:
        return math.nan
    return _incomplete_beta(residual_df / 2, df / 2, statistic * df / residual_df)


def t_quantile(level: float, df: float) -> float:
    """Return the bound within which t lies with a chance of `level`, for a `df` of 1 or more."""
    peak = math.exp(-_log_beta(df / 2, 0.5)) / math.sqrt(df)
    # The tail is convex, so Newton's steps from the normal quantile rise to the answer and never pass it.
    bound, step = -NormalDist().inv_cdf((1 - level) / 2), math.inf
    while step > 1e-9 * bound:
        density = peak * math.exp(-(df + 1) / 2 * math.log1p(bound**2 / df))
        step = (f_tail(bound**2, 1, df) - (1 - level)) / (2 * density)
        bound += step
    return bound


def fair_coin_tail(heads: int, tosses: int) -> float:
    """Return the chance of at most so many heads."""
    return _incomplete_beta(tosses - heads, heads + 1, 1.0) if heads < tosses else 1.0


def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)


def _incomplete_beta(a: float, b: float, odds: float) -> float:
    """Return I(x; a, b) at x = 1 / (1 + odds), by Lentz's method on the continued fraction DLMF 8.17.22."""
    if odds in (0, math.inf):
        return float(odds == 0)
    if odds * (a + 1) < 0.999 * (b + 1):  # The fraction converges quickly only in the smaller tail.
        return 1 - _incomplete_beta(b, a, 1 / odds)
    x, fraction, upper, lower = 1 / (1 + odds), 1.0, 1.0, 0.0
    for place in itertools.count(1):
        m = place // 2
        term = x * (-(a + m) * (a + b + m) if place % 2 else m * (b - m)) / ((a + place - 1) * (a + place))
        upper, lower = (1 + term / upper) or 1e-300, 1 / ((1 + term * lower) or 1e-300)
        fraction *= upper * lower
        if place % 2 and not abs(upper * lower - 1) > 1e-15:
            break
    return math.exp(-a * math.log1p(odds) - b * math.log1p(1 / odds) - _log_beta(a, b)) / (a * fraction)

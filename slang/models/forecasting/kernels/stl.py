"""This module holds STL, of Cleveland, Cleveland, McRae and Terpenning (1990). Loess passes over gaps."""

import numpy as np

from slang.core.kernel import kernel
from slang.data.table import Array

PASSES = 2


@kernel(from_python=False)
def _loess(y: Array, window: int, linear: bool) -> Array:
    """Return the smooth at each time and at one more on either side. It is exact ten times in a window."""
    count, times, smooth = 0, np.empty(len(y), np.intp), np.zeros(len(y) + 2)
    for t in range(len(y)):
        if not np.isnan(y[t]):
            times[count], count = t, count + 1
    used, left, t, before = min(window, count), 0, -1, -2
    while count and t <= len(y):
        while left + used < count and times[left + used] - t < t - times[left]:
            left += 1
        reach = max(t - times[left], times[left + used - 1] - t) + (window - used) // 2
        total = first = second = mean = moment = 0.0
        for i in range(left, left + used):
            apart = times[i] - t
            near = 1 - (abs(apart) / reach) ** 3
            weight = near * near * near + 1e-12
            total, first, second = total + weight, first + weight * apart, second + weight * apart * apart
            mean, moment = mean + weight * y[times[i]], moment + weight * apart * y[times[i]]
        first, mean = first / total, mean / total
        spread = second / total - first * first
        if linear and spread > 1e-6:
            mean -= first * (moment / total - first * mean) / spread
        for between in range(before + 1, t + 1):
            smooth[between + 1] = mean + (smooth[before + 1] - mean) * (t - between) / (t - before)
        before, t = t, min(t + (window + 9) // 10, len(y) - 1) if 0 <= t < len(y) - 1 else t + 1
    return smooth


@kernel(from_python=False)
def _moving_average(y: Array, window: int) -> Array:
    means, total = np.empty(len(y) - window + 1), 0.0
    for t in range(len(y)):
        total += y[t]
        if t >= window - 1:
            means[t - window + 1] = total / window
            total -= y[t - window + 1]
    return means


@kernel
def decompose(y: Array, period: int, window: int, trend_window: int) -> tuple[Array, Array]:
    """Return the season and the trend. The windows are odd, and the season's counts seasons."""
    count = len(y)
    season, trend, cycles = np.zeros(count), np.zeros(count + 2), np.empty(count + 2 * period)
    for t in range(count):
        season[t] = y[t]
    # With gaps, a first trend keeps a missing stretch from looking like part of the season.
    for t in range(count):
        if np.isnan(y[t]):
            trend = _loess(season, trend_window, np.bool_(True))
            break
    for _ in range(PASSES):
        for place in range(period):
            values = np.empty((count - place + period - 1) // period)
            for i in range(len(values)):
                values[i] = y[place + i * period] - trend[place + i * period + 1]
            smooth = _loess(values, window, np.bool_(False))
            for i in range(len(smooth)):
                cycles[place + i * period] = smooth[i]
        low = _moving_average(_moving_average(_moving_average(cycles, period), period), np.intp(3))
        low = _loess(low, period | 1, np.bool_(True))
        adjusted = np.empty(count)
        for t in range(count):
            season[t] = cycles[period + t] - low[t + 1]
            adjusted[t] = y[t] - season[t]
        trend = _loess(adjusted, trend_window, np.bool_(True))
    return season, trend[1:-1]

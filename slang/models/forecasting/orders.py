"""This module chooses the differences and orders of an ARIMA model, as Hyndman and Khandakar (2008) do."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from slang.core.errors import SlangError
from slang.data.table import Array
from slang.models.forecasting.differencing import differenced, differences_needed, needs_seasonal_difference
from slang.models.forecasting.forecaster import StateSpace
from slang.models.forecasting.history import History, observed
from slang.models.forecasting.regression import ROUNDING, Fit, Orders, Regression

# Each seasonal term adds a season to the state, which makes a search too slow for long seasons.
LONGEST_WITH_TERMS = 60
LARGEST_STATE = 1500
MOST_MODELS = 94
MOVES = ((-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1))

Three = tuple[int, int, int]
Choice = tuple[Orders, bool]


def fit_arima(
    history: History,
    approximation: bool | None,
    order: Three | None,
    seasonal: Three | None,
    constant: bool | None,
) -> StateSpace:
    """Fit a model, choosing whatever is None."""
    if order:
        seasonal = seasonal or (0, 0, 0)
    d, seasonal_d = (order[1], seasonal[1]) if order and seasonal else _differences(history, seasonal)
    if constant and d + seasonal_d > 1:
        raise SlangError("A model with two differences can have no `constant`.", "Leave it out.")
    given = Orders(*(order or (0, 0, 0))[::2], *(seasonal or (0, 0, 0))[::2])
    if max(given.seasonal_p + seasonal_d, given.seasonal_q) * history.period > LARGEST_STATE:
        raise SlangError(
            f"`seasonal` reaches back more than {LARGEST_STATE:,} times.", "Use lower orders, or `stl`."
        )
    needed = d + seasonal_d * history.period + sum(given) + len(history.names) + 2
    if len(observed(history.values)) < needed:
        raise SlangError(
            f"The series is too short for this `arima`, which needs {needed:,} values to train on.",
            "Use lower orders or fewer regressors, or a larger `initial` in `rolling`.",
        )
    if order:
        regression = Regression(history, d, seasonal_d, d + seasonal_d == 0 if constant is None else constant)
        fits = regression.fit_exactly(given), regression.fit(given, exact=True)
        return regression.model(min(fits, key=lambda fit: fit.deviance))
    if approximation is None:
        approximation = len(history) > 150 or history.period > 12
    constants = [constant] if constant is not None else [True, False] if d + seasonal_d < 2 else [False]
    regressions = {each: Regression(history, d, seasonal_d, each) for each in constants}
    most = _most(len(history), history.period)
    if seasonal:
        most = most._replace(seasonal_p=given.seasonal_p, seasonal_q=given.seasonal_q)
    return _search(regressions, given, most, approximation)


def _differences(history: History, seasonal: Three | None) -> tuple[int, int]:
    """Choose the plain and the seasonal differences, for what the regressors leave unexplained."""
    y, period = history.values, history.period
    noise = ROUNDING * np.nanmax(np.abs(y))
    if history.names:
        y = (plain := Regression(history, 0, 0, True)).y * plain.scale
    if np.ptp(observed(y)) <= noise:
        return 0, seasonal[1] if seasonal else 0

    def removes_a_regressor(d: int, seasonal_d: int) -> bool:
        before, after = history.regressors, differenced(history.regressors, d, seasonal_d, period)
        return any(_varies(old) and not _varies(new) for old, new in zip(before, after))

    if seasonal:
        seasonal_d = seasonal[1]
    else:
        wanted = period <= LARGEST_STATE and needs_seasonal_difference(y, period)
        seasonal_d = int(wanted and not removes_a_regressor(0, 1))
    d = differences_needed(differenced(y, 0, seasonal_d, period), noise)
    return d - 1 if d and removes_a_regressor(d, seasonal_d) else d, seasonal_d


def _varies(values: Array) -> bool:
    known = observed(values)
    return bool(len(known) and np.ptp(known) > 1e-9 * np.abs(known).max())


def _most(length: int, period: int) -> Orders:
    seasonal = min(2, length // 3 // period) if 1 < period <= LONGEST_WITH_TERMS else 0
    plain = min(5, length // 3, period - 1 if seasonal else 5)
    return Orders(plain, plain, seasonal, seasonal)


@cache
def _moves(ar: int, ma: int, least: tuple[int, ...], most: tuple[int, ...]) -> list[tuple[int, int]]:
    moved = [(ar + more_ar, ma + more_ma) for more_ar, more_ma in MOVES]
    return [(ar, ma) for ar, ma in moved if least[0] <= ar <= most[0] and least[1] <= ma <= most[1]]


def _search(
    regressions: dict[bool, Regression], least: Orders, most: Orders, approximate: bool
) -> StateSpace:
    """Move to the first neighbour with a lower AICc until there is none, and return that model."""
    constant, first = next(iter(regressions.items()))
    if first.is_exact:
        return first.model(first.fit(least, exact=True))
    fits: dict[Choice, Fit] = {}

    @cache
    def exactly(choice: Choice) -> Fit:
        return regressions[choice[1]].fit_exactly(choice[0])

    def score(choice: Choice) -> float:
        if choice not in fits:
            fits[choice] = regressions[choice[1]].fit(choice[0], False) if approximate else exactly(choice)
        return fits[choice].aicc if fits[choice].sound else math.inf

    def within(*orders: int) -> Orders:
        return Orders(*(min(max(each, low), high) for each, low, high in zip(orders, least, most)))

    def neighbours(orders: Orders, constant: bool) -> Iterator[Choice]:
        p, q, seasonal_p, seasonal_q = orders
        for ar, ma in _moves(seasonal_p, seasonal_q, least[2:], most[2:]):
            yield Orders(p, q, ar, ma), constant
        for ar, ma in _moves(p, q, least[:2], most[:2]):
            yield Orders(ar, ma, seasonal_p, seasonal_q), constant
        yield from ((orders, each) for each in regressions if each != constant)

    full = (2, 2, 1, 1) if len(first.y) >= 10 else (1, 1, 0, 0)
    starts = [(within(*each), constant) for each in (full, least, (1, 0, 1, 0), (0, 1, 0, 1))]
    best = min([*starts, *((least, each) for each in regressions)], key=score)
    around: Choice | None = best[0], constant
    while around and len(fits) < MOST_MODELS:
        around = next((each for each in neighbours(*around) if score(each) < score(best)), None)
        best = around or best
    ranked = sorted(fits, key=score)
    usable = (each for each in ranked if exactly(each).sound and exactly(each).aicc < math.inf)
    best = next(usable, (least, constant))
    return regressions[best[1]].model(exactly(best))

"""This module fits exponential smoothing by maximum likelihood, for `ets`, `stl` and `theta`."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from slang.core.errors import SlangError
from slang.core.parallel import checkpoint
from slang.data.table import Array
from slang.models.forecasting.forecaster import SmoothingModel, criteria
from slang.models.forecasting.history import interpolated, observed, sigma_of
from slang.models.forecasting.seasons import classical_season

TRENDS = ("N", "A", "Ad")
# Each start is alpha, and the shares of their room that beta and gamma take.
STARTS = ((0.2, 0.1, 0.05), (0.7, 0.1, 0.05), (0.03, 0.3, 0.01))
# Only the forms whose AICc is this near the best are tried from the later starts.
CONTENDING = 8
ROUGH, FINE = 1e-2, 1e-6


class Form(NamedTuple):
    """A `Form` gives the kinds of error, trend and season, in the letters of ETS(A,Ad,N)."""

    error: str
    trend: str
    season: str

    def size(self, period: int) -> int:
        """Return how many parameters and first states it has."""
        return {"N": 2, "A": 4, "Ad": 5}[self.trend] + (0 if self.season == "N" else period)


def forms(letters: str, damped: bool | None = None, additive: bool = False) -> list[Form]:
    """Return the forms that letters such as "ZAN" allow. Z stands for any stable kind, or any `additive`."""
    kinds = ("A", "NA", "NA") if additive else ("AM", "NA", "NAM")
    error, trend, season = (every if letter == "Z" else letter for letter, every in zip(letters, kinds))
    trends = [each for each in TRENDS if each[0] in trend and damped in (None, each == "Ad")]
    found = [Form(*each) for each in product(error, trends, season)]
    return [each for each in found if (each.error, each.season) != ("A", "M")] or found


class _Fit(NamedTuple):
    aicc: float
    form: Form
    point: Array
    deviance: float
    shocks: Array
    fitted: Array
    last: Array


def smooth(y: Array, period: int, allowed: Iterable[Form]) -> SmoothingModel:
    """Return the model with the least AICc among the forms that suit the series."""
    from slang.models.forecasting.kernels.smoothing import LEAST_RATE, fit

    known = observed(y)
    if not np.ptp(known):
        return SmoothingModel(method="Constant", sigma=0, shocks=y - y, level=y[0])
    suited = _suited(list(allowed), known, period)
    # Only an additive model is the same wherever the series has its zero.
    scale, centre = float(known.std()), float(known.mean())
    scaled = {True: (y - centre) / scale, False: y / scale}

    @cache
    def states(season: str) -> tuple[float, float, float, Array]:
        return _first_states(scaled[False], period, season)

    def start(form: Form, alpha: float, beta: float, gamma: float) -> Array:
        mean, level, slope, season = states(form.season)
        if "M" not in form:
            mean, level = mean - centre / scale, level - centre / scale
        if (form.error, form.season) == ("M", "A"):
            # The average season could take the first forecasts of a growing series below zero.
            season = season * min(mean * scale / centre, 1)
        trend = {"N": [mean], "A": [level, beta, slope], "Ad": [level, beta, slope, 0.95]}[form.trend]
        return np.array([alpha, *trend, *([] if form.season == "N" else [gamma, *season[:-1]])])

    def fitted(form: Form, point: Array, tolerance: float) -> _Fit:
        checkpoint()
        seasons, means = 1 if form.season == "N" else period, np.empty(len(y))
        kinds = int(form.error == "M"), TRENDS.index(form.trend), int(form.season == "M"), seasons
        bounds = _bounds(form, period, LEAST_RATE)
        squares, shocks, last = fit(scaled["M" not in form], kinds, point, bounds, tolerance, means)
        deviance = len(known) * (math.log(max(squares, 1e-18)) + 2 * math.log(scale))
        aicc = criteria(deviance, len(point) + 1, len(known))["aicc"]
        return _Fit(aicc if squares < math.inf else math.inf, form, point, deviance, shocks, means, last)

    fits = [fitted(form, start(form, *STARTS[0]), ROUGH) for form in suited]
    least = min(each.aicc for each in fits)
    contending = [each.form for each in fits if not least + CONTENDING < each.aicc < math.inf]
    fits += [fitted(form, start(form, *rates), ROUGH) for form in contending for rates in STARTS[1:]]
    best = min(fits, key=lambda each: (each.aicc, each.deviance))
    best = fitted(best.form, best.point, FINE)
    if not math.isfinite(best.deviance):
        raise SlangError("Exponential smoothing of this form does not fit the series.", "Try another form.")
    return _model(best, y, period, scale, 0 if "M" in best.form else centre)


def _suited(allowed: list[Form], known: Array, period: int) -> list[Form]:
    if known.min() <= 0 and not (allowed := [form for form in allowed if "M" not in form]):
        raise SlangError(
            f"A multiplicative form needs a series above 0, and this one has the value {known.min():g}.",
            'Use an additive form, such as `model="AAA"`.',
        )
    needed = min(form.size(period) for form in allowed) + 1
    if len(known) < needed:
        raise SlangError(f"The series is too short for this form, which needs {needed} values to train on.")
    return [form for form in allowed if form.size(period) < max(len(known) - 3, needed)]


@cache
def _bounds(form: Form, period: int, least: float) -> Array:
    free, share = (-np.inf, np.inf), (0, 1)
    trend = {"N": [], "A": [share, free], "Ad": [share, free, (0.8, 0.98)]}[form.trend]
    season = [] if form.season == "N" else [share, *[free] * (period - 1)]
    return np.array([(least, 1 - least), free, *trend, *season]).T.copy()


def _first_states(y: Array, period: int, kind: str) -> tuple[float, float, float, Array]:
    """Return a level for no trend, a level with its slope, and a season (Hyndman and others, 2.6.1)."""
    season = np.zeros(1) if kind == "N" else classical_season(y, period, kind == "M")
    if kind == "M":
        season = season.clip(0.01)
    adjusted = (np.divide if kind == "M" else np.subtract)(y, np.resize(season, len(y)))
    head = interpolated(adjusted)[: max(10, 2 * len(season))]
    level, slope = line(head)
    return head.mean(), level, slope, season


def line(y: Array) -> tuple[float, float]:
    """Return the least-squares line through a series: its value just before the first time, and its slope."""
    times = np.flatnonzero(~np.isnan(y))
    middle, known = times.mean(), y[times]
    slope = (times - middle) @ known / ((times - middle) @ (times - middle))
    return known.mean() - slope * (middle + 1), slope


def _model(fit: _Fit, y: Array, period: int, scale: float, centre: float) -> SmoothingModel:
    form, point, (alpha, beta, gamma, phi, level, slope, factor) = fit.form, fit.point, fit.last[:7].tolist()
    season_scale = 1 if form.season == "M" else scale
    estimates = {"alpha": alpha, "beta": beta, "gamma": gamma, "phi": phi, "l": centre + scale * point[1]}
    used = {"beta": form.trend != "N", "gamma": form.season != "N", "phi": form.trend == "Ad"}
    if form.trend != "N":
        estimates["b"] = scale * point[3]
    if form.season != "N":
        first = np.append(
            point[1 - period :], (period if form.season == "M" else 0) - point[1 - period :].sum()
        )
        estimates |= {f"s{lag}": season_scale * value for lag, value in enumerate(first[::-1])}
    shocks = np.where(np.isnan(y), np.nan, fit.shocks / factor * (1 if form.error == "M" else scale))
    return SmoothingModel(
        method=f"ETS({','.join(form)})",
        sigma=sigma_of(shocks, len(point)),
        shocks=shocks,
        errors=y - centre - scale * fit.fitted,
        coefficients={
            name: (float(each), np.nan) for name, each in estimates.items() if used.get(name, True)
        },
        figures=criteria(fit.deviance, len(point) + 1, len(observed(y))),
        level=centre + scale * level,
        slope=scale * slope,
        damping=phi,
        season=season_scale * np.roll(fit.last[7:], -len(y)),
        multiplicative=form.season == "M",
        relative=form.error == "M",
        alpha=alpha,
        beta=beta,
        gamma=gamma,
    )

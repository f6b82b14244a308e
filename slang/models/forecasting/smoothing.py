"""This module fits automatic exponential smoothing, which `ets` and `stl` share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from slang.data.table import Array
from slang.models.forecasting.forecaster import SmoothingModel
from slang.models.forecasting.library import library

# statsforecast has absolute tolerances, and stops short on a series with a smaller range.
SMALL_RANGE = 0.1


def constant_model(values: Array) -> SmoothingModel | None:
    """Return a model if the series is constant, and so has no likelihood to maximise; otherwise None."""
    return (
        None
        if np.ptp(values)
        else SmoothingModel(method="Constant", length=len(values), sigma=0, level=values[0])
    )


def at_any_scale(fit: Callable[[Array, int], SmoothingModel], values: Array, period: int) -> SmoothingModel:
    """Fit a series, rescaling it first if its range is small, and return a model in the original units."""
    if constant := constant_model(values):
        return constant
    if np.ptp(values) >= SMALL_RANGE:
        return fit(values, period)
    unit = 10.0 ** (np.floor(np.log10(np.ptp(values))) - 1)
    model = fit(values / unit, period)
    return replace(
        model,
        level=model.level * unit,
        slope=model.slope * unit,
        season=model.season if model.multiplicative else model.season * unit,
        sigma=model.sigma if model.relative else model.sigma * unit,
    )


def smooth(values: Array, period: int) -> SmoothingModel:
    return at_any_scale(_smooth, values, period)


def _smooth(values: Array, period: int) -> SmoothingModel:
    with library() as models:
        fit = models.AutoETS(period).fit(values).model_
    error, trend, season, damped = fit["components"]
    state, (alpha, beta, gamma, phi) = fit["states"][-1], np.nan_to_num(fit["par"][:4])
    return SmoothingModel(
        method=fit["method"],
        length=len(values),
        sigma=np.sqrt(fit["sigma2"]),
        level=state[0],
        slope=0.0 if trend == "N" else state[1],
        damping=1.0 if damped == "N" else phi,
        season=np.zeros(1) if season == "N" else state[-period:][::-1].copy(),
        multiplicative=season == "M",
        relative=error == "M",
        alpha=alpha,
        beta=beta,
        gamma=gamma,
    )

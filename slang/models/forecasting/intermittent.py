"""This module defines `croston` and `tsb`, which forecast a demand that is often zero."""

from itertools import accumulate

import numpy as np

from slang.core.errors import SlangError
from slang.core.params import Number
from slang.data.table import Array
from slang.models.forecasting.forecaster import SmoothingModel
from slang.models.forecasting.history import History, forecaster, observed, sigma_of

WEIGHT = 0.1
ALPHA = Number("The weight of the newest demand.", WEIGHT, above=0, high=1)


@forecaster("croston", SmoothingModel, shortest=lambda period: 2, transforms=False, alpha=ALPHA)
def croston(history: History, alpha: float) -> SmoothingModel:
    """Forecasts an intermittent demand as its smoothed size over the smoothed time between demands."""
    y = _demand(history)
    waits = np.diff(np.flatnonzero(y), prepend=-1)
    rates = _smoothed(y[y > 0], alpha) / _smoothed(waits, alpha)
    return _model("Croston", history, np.append(0, rates)[np.cumsum(y > 0)], alpha)


@forecaster(
    "tsb",
    SmoothingModel,
    shortest=lambda period: 2,
    transforms=False,
    alpha=ALPHA,
    beta=Number("The weight of the newest time in the chance of a demand.", WEIGHT, above=0, high=1),
)
def tsb(history: History, alpha: float, beta: float) -> SmoothingModel:
    """Forecasts an intermittent demand as its smoothed size times its smoothed chance.

    This is the method of Teunter, Syntetos and Babai. Unlike Croston's, it falls while nothing is demanded.
    """
    return fit_tsb(history, alpha, beta)


def fit_tsb(history: History, alpha: float = WEIGHT, beta: float = WEIGHT) -> SmoothingModel:
    y = _demand(history)
    sizes = np.append(0, _smoothed(y[y > 0], alpha))[np.cumsum(y > 0)]
    return _model("TSB", history, sizes * _smoothed(y > 0, beta), beta)


def _demand(history: History) -> Array:
    y = observed(history.values)
    if y.min() < 0:
        raise SlangError(
            f"A demand cannot be negative, and this series has the value {y.min():g}.",
            "Use `ets`, or take the returns out of the series.",
        )
    return y


def _smoothed(values: Array, weight: float) -> Array:
    return np.fromiter(accumulate(values.tolist(), lambda level, new: level + weight * (new - level)), float)


def _model(method: str, history: History, levels: Array, weight: float) -> SmoothingModel:
    """Return the model, given its forecast after each value. The intervals are those of simple smoothing."""
    shocks = history.values.copy()
    shocks[~np.isnan(shocks)] -= np.append(np.nan, levels[:-1])
    return SmoothingModel(
        method=method, sigma=sigma_of(shocks), shocks=shocks, floor=0.0, level=levels[-1], alpha=weight
    )

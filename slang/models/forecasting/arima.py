"""This module defines the `arima` forecaster."""

import numpy as np

from slang.core.params import Flag
from slang.formula.frame import Data
from slang.models.forecasting.forecaster import Forecaster, StateSpace
from slang.models.forecasting.history import History, forecaster
from slang.models.forecasting.library import library
from slang.models.forecasting.smoothing import constant_model
from slang.tasks.series.timeline import SHORTEST

# Each seasonal term adds a season to the state, which makes the likelihood too slow for long seasons.
LONGEST_WITH_TERMS = 24


@forecaster(
    "arima",
    Forecaster,
    shortest=lambda period: SHORTEST,
    effort=200,
    automatic=True,
    aliases=("auto.arima",),
    approximation=Flag("Compare the orders by conditional sums of squares, which is much faster.", True),
)
def arima(data: Data, rng: np.random.Generator, period: int, approximation: bool) -> Forecaster:
    """Fits a seasonal ARIMA model, with the orders chosen by Hyndman and Khandakar's stepwise search."""
    y = History.of(data, period).values
    if constant := constant_model(y):
        return constant
    # The library's optimiser does not scale its parameters, so the choice would depend on the units.
    scale = np.sqrt(np.mean(np.diff(y) ** 2))
    terms = 2 if period <= LONGEST_WITH_TERMS else 0
    with library() as models:
        search = models.AutoARIMA(season_length=period, approximation=approximation, max_P=terms, max_Q=terms)
        fit = search.fit(y / scale).model_
    p, q, seasonal_p, seasonal_q, _, d, seasonal_d = fit["arma"]
    is_seasonal = seasonal_p or seasonal_d or seasonal_q
    seasonal = f"({seasonal_p},{seasonal_d},{seasonal_q})[{period}]" if is_seasonal else ""
    slope, space = scale * fit["coef"].get("drift", 0.0), fit["model"]
    return StateSpace(
        method=f"ARIMA({p},{d},{q}){seasonal}" + (" with drift" if slope else ""),
        length=len(y),
        sigma=scale * np.sqrt(fit["sigma2"]),
        level=scale * fit["coef"].get("intercept", 0.0) + slope * len(y),
        slope=slope,
        loading=space["Z"],
        state=scale * space["a"],
        covariance=space["P"],
        transition=space["T"],
        shock=space["V"],
    )

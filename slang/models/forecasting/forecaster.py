"""This module defines the fitted forecasting models. Each keeps its last state and runs it forward."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np

from slang.core.errors import SlangError, listing
from slang.core.tags import UNSAVED, stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.forecasting.boxcox import box_cox, restored
from slang.models.forecasting.correlations import autocorrelations, ljung_box, partial_autocorrelations
from slang.models.forecasting.intervals import SCORED_LEVEL, bounds
from slang.models.learner import Model
from slang.models.linear.inference import wald_columns
from slang.tasks.prediction import Prediction

MOST_STEPS = 10_000


def _nothing() -> Array:
    return np.zeros(0)


def steps_ahead(ticks: Array, first: int, time: str) -> Array:
    """Return how far each tick is past the `first` that a model can forecast."""
    ahead = ticks - first
    if not ((ahead >= 0) & (ahead < MOST_STEPS)).all():
        raise SlangError(
            f"Each `{time}` must be a whole number of steps, from 1 to {MOST_STEPS:,}, "
            "after the last time that the model was trained on."
        )
    return ahead.astype(np.intp)


def criteria(deviance: float, parameters: int, count: int) -> dict[str, float]:
    """Return the log likelihood and the information criteria. The deviance is -2 times the first."""
    aic, spare = deviance + 2 * parameters, count - parameters - 1
    return {
        "log_lik": -deviance / 2,
        "aic": aic,
        "aicc": aic + 2 * parameters * (parameters + 1) / spare if spare > 0 else math.inf,
        "bic": deviance + math.log(count) * parameters,
    }


@dataclass(frozen=True, eq=False, kw_only=True)
class Forecaster(Model):
    """A `Forecaster` is a model that was fitted to a series that ends at the tick `length` - 1.

    sigma         the standard deviation of its one-step errors, or *shocks*
    shocks        those of the training times, with NaN where there is none. They would give the series away
    errors        the values less the fitted values, if the shocks are not that
    power         the Box-Cox power. Every other field describes the transformed series
    floor         the least that a bound can be
    slopes        the coefficients of the regressors
    coefficients  each estimate by its name, with its standard error
    figures       what `glance` adds, such as the AICc
    arma_terms    the degrees of freedom that the Ljung-Box test loses
    """

    method: str
    sigma: float
    length: int = 0
    period: int = 1
    shocks: Array = field(default_factory=_nothing, metadata=UNSAVED)
    errors: Array | None = field(default=None, metadata=UNSAVED)
    power: float | None = None
    floor: float | None = None
    slopes: Array = field(default_factory=_nothing)
    coefficients: dict[str, tuple[float, float]] = field(default_factory=dict)
    figures: dict[str, float] = field(default_factory=dict)
    arma_terms: int = 0

    @property
    def one_step_errors(self) -> Array:
        return self.shocks if self.errors is None else self.errors

    def ahead(self, steps: int) -> tuple[Array, Array]:
        """Return the forecast for each of the next steps, and its variance."""
        raise NotImplementedError

    def predict(self, x: Frame, levels: tuple[float, ...] = (SCORED_LEVEL,)) -> Prediction:
        ahead = steps_ahead(x.values[:, 0], self.length, x.variables[0].name)
        mean, variance = (each[ahead] for each in self.ahead(int(ahead.max(initial=0)) + 1))
        if len(self.slopes):
            if x.has_missing:
                absent = (
                    each.name for each, values in zip(x.variables, x.values.T) if np.isnan(values).any()
                )
                raise SlangError(
                    f"Some future values of {listing(absent)} are missing, or unseen in training."
                )
            mean = mean + x.design[:, 1:] @ self.slopes
        extra: dict[str, Array] = {}
        for level in levels:
            extra |= bounds(mean, NormalDist().inv_cdf(0.5 + level / 200) * np.sqrt(variance), level)
        extra = {name: np.clip(restored(each, self.power), self.floor, None) for name, each in extra.items()}
        return Prediction(restored(mean, self.power), extra=extra)

    @abilities.glance
    def glance(self) -> Table:
        row = {"n": len(self.shocks) or self.length, "method": self.method, "sigma": self.sigma}
        power = {} if self.power is None else {"lambda": self.power}
        test = ljung_box(self.shocks, self.period, self.arma_terms) if len(self.shocks) else {}
        return Table.from_rows([row | power | self.figures | test])

    @abilities.coef
    def coef(self) -> Table:
        estimates, errors = np.reshape(list(self.coefficients.values()), (-1, 2)).T
        terms = np.array(list(self.coefficients), object)
        return Table.of({"term": terms} | wald_columns(estimates, errors, None))

    @abilities.residuals
    def residuals(self, data: Data) -> Table:
        """Return the one-step forecasts, and as residuals the shocks, as R does."""
        places = data.x.values[:, 0].astype(np.intp) - self.length
        fitted = restored(box_cox(data.y, self.power) - self.one_step_errors[places], self.power)
        return Table.of(
            {"row": np.arange(1, len(data) + 1), "fitted": fitted, "residual": self.shocks[places]}
        )

    @abilities.acf
    def acf(self) -> Table:
        count = max(int((~np.isnan(self.shocks)).sum()), 1)
        lags = min(max(int(10 * math.log10(count)), 2 * self.period), count - 1)
        found = autocorrelations(self.shocks, lags)
        columns = {"lag": np.arange(1, lags + 1), "acf": found, "pacf": partial_autocorrelations(found)}
        return Table.of(columns | {"bound": np.full(lags, NormalDist().inv_cdf(0.975) / math.sqrt(count))})


@stored("ets")
@dataclass(frozen=True, eq=False, kw_only=True)
class SmoothingModel(Forecaster):
    """A `SmoothingModel` forecasts from a level, a damped slope and a season that starts one step ahead.

    A shock moves them by `alpha`, `beta` and `gamma` times its size; a `relative` one is a share of the
    forecast. The variances are those of Hyndman, Koehler, Ord and Snyder, Forecasting with Exponential
    Smoothing, chapter 6, with its approximation for a `multiplicative` season. `outer_season` and
    `outer_variance` repeat, and are added to the forecasts and their variances at the end.
    """

    level: float
    slope: float = 0.0
    slope_error: float = 0.0
    damping: float = 1.0
    season: Array = field(default_factory=lambda: np.zeros(1))
    multiplicative: bool = False
    relative: bool = False
    alpha: float = 0.0
    beta: float = 0.0
    gamma: float = 0.0
    outer_season: Array = field(default_factory=lambda: np.zeros(1))
    outer_variance: Array = field(default_factory=lambda: np.zeros(1))

    def ahead(self, steps: int) -> tuple[Array, Array]:
        step = np.arange(1, steps + 1)
        reach, season = np.cumsum(self.damping**step), np.resize(self.season, steps)
        mean = self.level + reach * self.slope + (0 if self.multiplicative else season)
        echoes = (self.alpha + self.beta * reach + self.gamma * (step % len(self.season) == 0)) ** 2
        if self.relative:
            squares = mean**2
            for index in range(1, steps):
                squares[index] += self.sigma**2 * echoes[:index] @ squares[:index][::-1]
            variance = (1 + self.sigma**2) * squares - mean**2
        else:
            variance = self.sigma**2 * np.cumsum(np.append(1, echoes[:-1])) + (step * self.slope_error) ** 2
        if self.multiplicative:
            mean, variance = mean * season, variance * season**2
        return mean + np.resize(self.outer_season, steps), variance + np.resize(self.outer_variance, steps)


@stored("arima")
@dataclass(frozen=True, eq=False, kw_only=True)
class StateSpace(Forecaster):
    """A `StateSpace` model forecasts a line plus `loading @ state`, which is how ARIMA is stored.

    The line has the value `level` at the last tick. Covariances are for a `sigma` of 1.
    """

    level: float
    slope: float
    loading: Array
    state: Array
    covariance: Array
    transition: Array
    shock: Array

    def ahead(self, steps: int) -> tuple[Array, Array]:
        mean, inherited, added = np.empty((3, steps))
        loading = self.loading
        for index in range(steps):
            added[index] = loading @ self.shock @ loading
            loading = loading @ self.transition
            mean[index], inherited[index] = loading @ self.state, loading @ self.covariance @ loading
        line = self.level + self.slope * np.arange(1, steps + 1)
        return line + mean, self.sigma**2 * (inherited + np.cumsum(added))

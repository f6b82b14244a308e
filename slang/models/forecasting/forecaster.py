"""This module defines the fitted forecasting models. Each keeps its last state and runs it forward."""

from __future__ import annotations

from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np

from slang.core.errors import SlangError
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Frame
from slang.models import abilities
from slang.models.forecasting.intervals import SCORED_LEVEL, bounds
from slang.models.learner import Model
from slang.tasks.prediction import Prediction

MOST_STEPS = 10_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Forecaster(Model):
    """A `Forecaster` is a model that was fitted to a series at the ticks from 0 to `length` - 1.

    `sigma` is the standard deviation of its one-step errors, or *shocks*.
    """

    method: str
    length: int
    sigma: float

    def ahead(self, steps: int) -> tuple[Array, Array]:
        """Return the forecast for each of the next steps, and its variance."""
        raise NotImplementedError

    def predict(self, x: Frame, levels: tuple[float, ...] = (SCORED_LEVEL,)) -> Prediction:
        ahead = x.values[:, 0] - self.length
        if not ((ahead >= 0) & (ahead < MOST_STEPS)).all():
            raise SlangError(
                f"Each `{x.variables[0].name}` must be a whole number of steps, from 1 to {MOST_STEPS:,}, "
                "after the last time that the model was trained on."
            )
        mean, variance = (each[ahead.astype(np.intp)] for each in self.ahead(int(ahead.max(initial=0)) + 1))
        extra: dict[str, Array] = {}
        for level in levels:
            extra |= bounds(mean, NormalDist().inv_cdf(0.5 + level / 200) * np.sqrt(variance), level)
        return Prediction(mean, extra=extra)

    @abilities.glance
    def glance(self) -> Table:
        return Table.from_rows([{"n": self.length, "method": self.method, "sigma": self.sigma}])


@stored("ets")
@dataclass(frozen=True, eq=False, kw_only=True)
class SmoothingModel(Forecaster):
    """A `SmoothingModel` forecasts from a level, a damped slope and a season that starts one step ahead.

    A shock moves them by `alpha`, `beta` and `gamma` times its size; a `relative` one is a share of the
    forecast. The variances are those of Hyndman, Koehler, Ord and Snyder, Forecasting with Exponential
    Smoothing, chapter 6, with its approximation for a `multiplicative` season.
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
        return (mean * season, variance * season**2) if self.multiplicative else (mean, variance)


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

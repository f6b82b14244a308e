"""This module defines `combination`, the forecaster that `auto` uses for a series."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slang.core.declaration import keywords
from slang.core.tags import stored
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.forecasting.boxcox import box_cox, restored
from slang.models.forecasting.ets import LONGEST_SEASON
from slang.models.forecasting.forecaster import Forecaster
from slang.models.forecasting.history import History, forecaster, observed, sigma_of
from slang.models.forecasting.intermittent import fit_tsb
from slang.models.forecasting.smoothing import forms, smooth
from slang.models.forecasting.stl import fit_stl
from slang.models.forecasting.theta import fit_theta
from slang.models.learner import Adaptation
from slang.tasks.series.timeline import SHORTEST

# A demand is intermittent if it comes less often than every 1.32 times (Syntetos, Boylan and Croston 2005).
INTERMITTENT = 1 / 1.32


@stored("combination")
@dataclass(frozen=True, eq=False, kw_only=True)
class Combination(Forecaster):
    """A `Combination` forecasts the median of its members, each of which models the series or its logarithm.

    Its variance is the mean squared error of that median if any one of the members may be the true model.
    """

    members: tuple[Forecaster, ...]

    def ahead(self, steps: int) -> tuple[Array, Array]:
        means, variances = np.empty((2, len(self.members), steps))
        with np.errstate(over="ignore"):
            for index, member in enumerate(self.members):
                mean, variance = member.ahead(steps)
                means[index] = restored(mean, member.power)
                variances[index] = variance if member.power is None else variance * means[index] ** 2
            middle = np.clip(np.median(means, axis=0), self.floor, None)
            return middle, np.mean(variances + (means - middle) ** 2, axis=0)


@forecaster("combination", Combination, shortest=lambda period: SHORTEST, effort=30, regressors=True)
def combination(history: History) -> Combination:
    """Forecasts the median of `arima`, a damped `ets`, `theta`, and `theta` of the logarithms.

    With a long season, `stl` stands in for `ets`. For a demand that is often zero, `tsb` stands in for the
    logarithms. Regressors have the effects that `arima` finds, and the others forecast what is left.
    """
    from slang.models.forecasting.orders import fit_arima

    arima = fit_arima(history, None, None, None, None)
    y, period = history.values - arima.slopes @ history.regressors, history.period
    rest, known = replace(history, values=y), observed(y)
    if period > LONGEST_SEASON and len(y) > 2 * period:
        smoothed = fit_stl(rest, [period])
    else:
        letters = "ZAZ" if 1 < period <= LONGEST_SEASON else "ZAN"
        smoothed = smooth(y, period, forms(letters, damped=True, additive=history.transformed))
    members = [arima, smoothed, fit_theta(rest)]
    is_own_scale = not (history.transformed or history.names)
    is_intermittent = is_own_scale and known.min() == 0 and np.mean(known > 0) < INTERMITTENT
    if is_intermittent:
        members.append(fit_tsb(rest))
    elif is_own_scale and known.min() > 0:
        logs = fit_theta(replace(rest, values=np.log(y)))
        members.append(replace(logs, method=f"{logs.method} of logarithms", power=0.0))
    fitted = [restored(box_cox(y, each.power) - each.one_step_errors, each.power) for each in members]
    shocks = y - np.median(fitted, axis=0)
    return Combination(
        method=f"Median of {'; '.join(each.method for each in members)}",
        sigma=sigma_of(shocks),
        shocks=shocks,
        floor=0.0 if is_intermittent else None,
        slopes=arima.slopes,
        coefficients={name: arima.coefficients[name] for name in history.names},
        members=tuple(members),
    )


@Adaptation(
    name="auto",
    model=Combination,
    targets=("series",),
    missing="keep",
    regressors=True,
    resolve_params=lambda data, _: combination.resolve_params(data, combination.defaults()),  # type: ignore[misc]
    summary=combination.summary,
    effort=combination.effort,
)
def auto_series(data: Data, rng: np.random.Generator, **params: Any) -> Combination:
    """For a series it is `combination`. A study of `auto` alone is a forecast if it has the report
    `forecast`, or if its one predictor is a time that does not repeat.
    """
    return combination.run(data, rng, **keywords(params))

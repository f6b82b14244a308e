"""This module holds the series that a forecaster learns from, and the declaration that forecasters share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.params import Number, Param, Whole
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.forecasting.boxcox import box_cox, guerrero
from slang.models.forecasting.forecaster import Forecaster
from slang.models.learner import Learner
from slang.tasks.series.timeline import Ticks

PERIOD = Whole("The number of times in a season; if absent, what the dates suggest, or 1.", None, low=1)
LAMBDA = Number(
    'The power of a Box-Cox transformation: 0 takes logarithms, and "auto" chooses by Guerrero\'s method.',
    None,
    low=-5,
    high=5,
    words=("auto",),
)


@dataclass(frozen=True, eq=False)
class History:
    """A `History` is a series from its first value to its last, with NaN at each gap.

    `regressors` has a row for each of `names`. `transformed` says that the values are Box-Cox ones.
    """

    values: Array
    period: int
    regressors: Array
    names: tuple[str, ...]
    transformed: bool

    @staticmethod
    def of(data: Data, period: int) -> History:
        places = (data.x.values[:, 0] - data.x.values[0, 0]).astype(np.intp)
        rows = np.full((data.x.layout.width, places[-1] + 1), np.nan)
        rows[0, places], rows[1:, places] = data.y, data.x.design[:, 1:].T
        return History(rows[0], period, rows[1:], data.x.layout.design_names[1:], False)

    def __len__(self) -> int:
        return len(self.values)


def observed(values: Array) -> Array:
    return values[~np.isnan(values)]


def sigma_of(shocks: Array, estimated: int = 0) -> float:
    """Return the standard deviation of the shocks, given how many parameters were fitted to them."""
    known = observed(shocks)
    return float(np.sqrt(known @ known / (len(known) - estimated))) if len(known) > estimated else np.nan


def interpolated(values: Array) -> Array:
    """Return the series with straight lines across its gaps, which serves only to start a search."""
    times = np.flatnonzero(~np.isnan(values))
    return values if len(times) == len(values) else np.interp(np.arange(len(values)), times, values[times])


def forecaster(
    name: str,
    fits: type[Forecaster],
    shortest: Callable[[int], int],
    effort: float = 0,
    needs_season: bool = False,
    regressors: bool = False,
    aliases: tuple[str, ...] = (),
    transforms: bool = True,
    check: Callable[[Mapping[str, Any]], None] = lambda params: None,
    **params: Param,
) -> Callable[[Callable[..., Forecaster]], Learner]:
    """Declare a forecaster, `fit(history, **params)`, that needs `shortest(period)` values.

    One that `transforms` takes `lambda`. `check(params)` raises SlangError for those that conflict.
    """

    def resolve_params(data: Data, given: Mapping[str, Any]) -> Mapping[str, Any]:
        time = data.x.variables[0]
        assert isinstance(time, Ticks)
        period = given["period"] or max(given.get("periods") or [time.period])
        if needs_season and period == 1:
            raise SlangError(
                f"`{name}` needs a season, and has none.", f"Give its length: `{name}(period=12)`."
            )
        check(given := {**given, "period": period})
        if len(data) < shortest(period):
            raise SlangError(
                f"The series is too short for `{name}`, which needs {shortest(period):,} times to train on.",
                "Use a larger `initial` or a smaller `horizon` in `rolling`, or a simpler model.",
            )
        return given

    def declare(fit: Callable[..., Forecaster]) -> Learner:
        @wraps(fit)
        def run(
            data: Data, rng: np.random.Generator, period: int, lambda_: Any = None, **rest: Any
        ) -> Forecaster:
            history = History.of(data, period)
            power = guerrero(history.values, period) if lambda_ == "auto" else lambda_
            if power is not None:
                history = replace(history, values=box_cox(history.values, power), transformed=True)
            fitted = fit(history, **rest)
            return replace(fitted, length=int(data.x.values[-1, 0]) + 1, power=power, period=period)

        return Learner(
            model=fits,
            aliases=aliases,
            targets=("series",),
            missing="keep",
            regressors=regressors,
            params={"period": PERIOD, **params} | ({"lambda": LAMBDA} if transforms else {}),
            resolve_params=resolve_params,
            summary=("forecast",),
            effort=effort,
            example=f'data("airpassengers")\npassengers ~ month | {name} | forecast(12)',
        )(run)

    return declare

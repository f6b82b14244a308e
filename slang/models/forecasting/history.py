"""This module holds the series that a forecaster learns from, and the declaration that forecasters share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.params import Param, Whole
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.forecasting.library import require_library
from slang.models.learner import Learner, Model
from slang.tasks.series.timeline import Ticks

PERIOD = Whole("The number of times in a season; if absent, what the dates suggest, or 1.", None, low=1)


@dataclass(frozen=True, eq=False)
class History:
    """A `History` is a series with no gaps: `values` has an entry for every tick from 0."""

    values: Array
    period: int

    @staticmethod
    def of(data: Data, period: int) -> History:
        """Fill each gap with the value one season before, or in the first season with the previous value."""
        ticks = data.x.values[:, 0].astype(np.intp)
        values = np.full(ticks[-1] + 1, np.nan)
        values[ticks] = data.y
        for gap in np.flatnonzero(np.isnan(values)):
            values[gap] = values[gap - (period if gap >= period else 1)]
        return History(values, period)

    def __len__(self) -> int:
        return len(self.values)


def forecaster(
    name: str,
    model: type[Model],
    shortest: Callable[[int], int],
    effort: float = 0,
    automatic: bool = False,
    seasonal: bool = False,
    regressors: bool = False,
    aliases: tuple[str, ...] = (),
    **params: Param,
) -> Learner:
    """Declare a forecaster that needs `shortest(period)` times. An `automatic` one needs statsforecast."""

    def resolve_params(data: Data, given: Mapping[str, Any]) -> Mapping[str, Any]:
        time = data.x.variables[0]
        assert isinstance(time, Ticks)
        period = given["period"] or time.period
        if automatic:
            require_library(name)
        if seasonal and period == 1:
            raise SlangError(
                f"`{name}` needs a season, and has none.", f"Give its length: `{name}(period=12)`."
            )
        if data.x.values[-1, 0] + 1 < shortest(period):
            raise SlangError(
                f"The series is too short for `{name}`, which needs {shortest(period):,} times to train on.",
                "Use a larger `initial` or a smaller `horizon` in `rolling`, or a simpler model.",
            )
        return {**given, "period": period}

    return Learner(
        model=model,
        aliases=aliases,
        targets=("series",),
        missing="keep",
        regressors=regressors,
        params={"period": PERIOD, **params},
        resolve_params=resolve_params,
        summary=("forecast",),
        effort=effort,
        example=f'data("airpassengers")\npassengers ~ month | {name} | forecast(12)',
    )

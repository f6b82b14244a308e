"""This module defines the `lags` step, which makes a forecaster of any regression model."""

from slang.core.params import Whole
from slang.models.candidate import Candidate
from slang.models.step import Step


@Step(
    params={"steps": Whole("How many times back each feature lies.", low=1, high=10_000, many=True)},
    targets=("series",),
    wraps=True,
    example='data("airpassengers")\npassengers ~ month | snaive; lags(1:13) |> lm | forecast(12)',
)
def lags(model: Candidate, steps: tuple[int, ...]) -> Candidate:
    """Lets a regression model forecast, from the target's earlier values and any regressors.

    One model learns from all the series of `by`. Further ahead, its own forecasts stand in for those values.
    """
    from slang.models.forecasting.panel import with_lags

    return with_lags(model, tuple(sorted(set(steps))))

"""This module defines the `ets` forecaster."""

import re
from collections.abc import Mapping
from typing import Any

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.params import Flag, String
from slang.models.forecasting.forecaster import SmoothingModel
from slang.models.forecasting.history import History, forecaster
from slang.models.forecasting.smoothing import forms, smooth
from slang.tasks.series.timeline import SHORTEST

LONGEST_SEASON = 24


def _check(params: Mapping[str, Any]) -> None:
    model, period = params["model"], params["period"]
    if not re.fullmatch("[AMZ][NAZ][NAMZ]", model):
        raise SlangError(
            f'`model` must be three letters such as "AAN", not "{model}".',
            "The error is A or M, the trend N or A, and the season N, A or M. Z leaves one to be chosen.",
        )
    if params["damped"] and model[1] == "N":
        raise SlangError(f'The form "{model}" has no trend to damp.', "Leave out `damped`.")
    if model[2] in "AM" and not 1 < period <= LONGEST_SEASON:
        raise SlangError(
            f'The form "{model}" needs a season of 2 to {LONGEST_SEASON} times, not {period}.',
            "Give its length with `period`. `stl` models a longer one.",
        )


@forecaster(
    "ets",
    SmoothingModel,
    shortest=lambda period: SHORTEST,
    effort=10,
    check=_check,
    model=String("The error, trend and season: N for none, A additive, M multiplicative, Z chosen.", "ZZZ"),
    damped=Flag("Whether the trend is damped; if absent, it is chosen.", None),
)
def ets(history: History, model: str, damped: bool | None) -> SmoothingModel:
    """Fits exponential smoothing, with the kinds of error, trend and season chosen by AICc."""
    if history.period > LONGEST_SEASON and model[2] == "Z":
        note(f"`ets` ignores a season of more than {LONGEST_SEASON} times, as in R; `stl` models it.")
    if not 1 < history.period <= LONGEST_SEASON:
        model = model[:2] + "N"
    return smooth(history.values, history.period, forms(model, damped, history.transformed))

"""This module defines the `arima` forecaster."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from slang.core.errors import SlangError
from slang.core.params import Flag, Whole
from slang.models.forecasting.forecaster import StateSpace
from slang.models.forecasting.history import History, forecaster
from slang.tasks.series.timeline import SHORTEST


def _check(params: Mapping[str, Any]) -> None:
    for name in ("order", "seasonal"):
        if params[name] is not None and (len(params[name]) != 3 or params[name][1] > 2):
            raise SlangError(
                f"`{name}` must be three numbers, as in `c(0, 1, 1)`.",
                "They count the AR terms, the differences (at most 2) and the MA terms.",
            )
    if any(params["seasonal"] or ()) and params["period"] == 1:
        raise SlangError("`seasonal` needs a season, and there is none.", "Give its length: `period=12`.")


@forecaster(
    "arima",
    StateSpace,
    shortest=lambda period: SHORTEST,
    effort=20,
    regressors=True,
    aliases=("auto.arima",),
    check=_check,
    approximation=Flag(
        "Compare orders by conditional sums of squares; if absent, for over 150 values or a season over 12.",
        None,
    ),
    order=Whole("The orders `c(p, d, q)`; if absent, they are chosen.", None, low=0, high=50, many=True),
    seasonal=Whole(
        "The seasonal orders `c(P, D, Q)`; if absent, none with `order`, and otherwise chosen.",
        None,
        low=0,
        high=10,
        many=True,
    ),
    constant=Flag(
        "Whether there is a mean or, after one difference, a drift; if absent, it is chosen, or with `order` "
        "there is a mean but no drift.",
        None,
    ),
)
def arima(
    history: History,
    approximation: bool | None,
    order: tuple[int, int, int] | None,
    seasonal: tuple[int, int, int] | None,
    constant: bool | None,
) -> StateSpace:
    """Fits a seasonal ARIMA model, or a regression with such errors. A stepwise search chooses the orders."""
    from slang.models.forecasting.orders import fit_arima

    return fit_arima(history, approximation, order, seasonal, constant)

"""This module checks that a lag of the target follows the study's time."""

from __future__ import annotations

import numpy as np

from slang.core.errors import SlangError
from slang.data.expressions.traced import LAG, Traced
from slang.formula.encoder import Predictors, Response


def check_lags(table: Traced, predictors: Predictors, response: Response, time: str | None) -> None:
    """Refuse a predictor whose `lag` took the target from a row that is not earlier in `time`."""
    lagged = {LAG + name for name in table.sources(response.types.columns)}
    names = [name for name in predictors.types.columns if lagged & table.sources([name], with_keys=True)]
    if not time or not names:
        return
    times = np.full(len(table.file), np.nan)
    times[table.row_numbers] = table[time].values
    if any((times[giving] >= times[taking]).any() for taking, giving in table.lags):
        raise SlangError(
            f"`{names[0]}` takes the target from rows that are no earlier in `{time}`, so scores would leak.",
            f"Write `lag(..., order_by={time})`, and give `mutate` a `by` if the table has several series.",
        )

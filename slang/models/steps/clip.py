"""This module defines the `clip` step."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from slang.core.errors import SlangError
from slang.core.params import Number, spelled
from slang.core.tags import stored
from slang.formula.frame import Data
from slang.models.step import Adjustment, Step
from slang.tasks.prediction import Prediction


@stored("clip")
@dataclass(frozen=True)
class Clip(Adjustment):
    """`Clip` is the adjustment that limits predictions and their intervals to a range."""

    low: float
    high: float

    def adjust(self, prediction: Prediction, positive: int) -> Prediction:
        extra = {
            name: values.clip(self.low, self.high) if name.startswith(("low_", "high_")) else values
            for name, values in prediction.extra.items()
        }
        return Prediction(prediction.values.clip(self.low, self.high), extra=extra)


def _check(data: Data, params: Mapping[str, Any]) -> None:
    low, high = params["min"], params["max"]
    if low is None and high is None:
        raise SlangError("`clip` needs `min`, `max` or both.", "`clip(0)` rules out negative predictions.")
    if low is not None and high is not None and low > high:
        raise SlangError(f"`min` is {spelled(low)}, which is above `max`, {spelled(high)}.", "Swap them.")


@Step(
    params={
        "min": Number("The lowest prediction allowed; no bound if absent.", None),
        "max": Number("The highest prediction allowed; no bound if absent.", None),
    },
    after=True,
    targets=("numbers", "series"),
    check=_check,
    example='data("airquality")\nOzone ~ . | lm; clipped = lm |> clip(0)',
)
def clip(min: float | None, max: float | None) -> Clip:
    """Follows a model, and moves each prediction outside a range to the nearer end of that range."""
    return Clip(-math.inf if min is None else min, math.inf if max is None else max)

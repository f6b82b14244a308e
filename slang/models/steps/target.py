"""This module defines the `target` step."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from slang.core.params import Choice, Flag
from slang.formula.frame import Data
from slang.models.scales import TargetScale
from slang.models.step import Step

POWER_AND_SHIFT = {"log": (0.0, 0.0), "log1p": (0.0, 1.0), "sqrt": (0.5, 0.0)}


def _check(data: Data, params: Mapping[str, Any]) -> None:
    TargetScale(*POWER_AND_SHIFT[params["scale"]]).check(data.y)


@Step(
    params={
        "scale": Choice("The function of the target that the model fits.", words=tuple(POWER_AND_SHIFT)),
        "biasadj": Flag("Whether to predict the mean. Without this, a prediction is near the median.", True),
    },
    targets=("numbers", "series"),
    sees_target=False,
    order=-2,
    check=_check,
    example='data("mtcars")\nmpg ~ wt + hp | lm; logged = target(log) |> lm',
)
def target(data: Data, rng: np.random.Generator, scale: str, biasadj: bool) -> TargetScale:
    """Fits the model to the target's log or square root, then predicts and scores in the target's units."""
    return TargetScale(*POWER_AND_SHIFT[scale], biasadj)

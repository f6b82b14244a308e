"""This module defines the `threshold` step."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.params import Number
from slang.core.tags import stored
from slang.formula.frame import Data
from slang.models.step import Adjustment, Step
from slang.tasks.prediction import Prediction


@stored("threshold")
@dataclass(frozen=True)
class Threshold(Adjustment):
    """`Threshold` is the adjustment that predicts the positive class from a probability of `p` upwards."""

    p: float

    def adjust(self, prediction: Prediction, positive: int) -> Prediction:
        reached = prediction.values[:, positive] >= self.p
        return replace(prediction, chosen=np.where(reached, positive, 1 - positive))


def _check(data: Data, params: Mapping[str, Any]) -> None:
    if len(data.classes) != 2:
        raise SlangError(
            f"`threshold` needs two classes, and the target has {len(data.classes):,}.",
            'Set one class against the rest, as in `I(Species == "setosa") ~ .`.',
        )


@Step(
    params={"p": Number("The least probability at which a row is called positive.", low=0, high=1)},
    after=True,
    targets=("classes",),
    check=_check,
    example='data("mtcars")\nam ~ wt | nb |> threshold(c(0.2, 0.5)) | metrics(accuracy, recall)',
)
def threshold(p: float) -> Threshold:
    """Follows a two-class model, and predicts the positive class when its probability is at least `p`."""
    return Threshold(p)

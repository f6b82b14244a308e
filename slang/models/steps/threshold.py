"""This module defines the `threshold` step."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.params import NamedVector, Number
from slang.core.tags import stored
from slang.formula.frame import Data
from slang.models.step import Adjustment, Step
from slang.models.steps.calibrate import sigmoid_curve
from slang.tasks.metrics import Scored
from slang.tasks.prediction import Prediction

_PRICE = Number("A cost.", above=0)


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
    if (params["p"] is None) == (params["cost"] is None):
        raise SlangError("`threshold` needs one of `p` and `cost`.", "Write, say, `threshold(0.3)`.")
    if (cost := params["cost"]) is not None and (
        set(cost) != {"fp", "fn"} or not all(map(_PRICE.accepts, cost.values()))
    ):
        raise SlangError("`cost` needs `fp` and `fn`, each above 0.", "Write `cost=c(fp=1, fn=5)`.")


def _cheapest(held_out: Scored, fp: float, fn: float) -> float:
    """Return the cut at which the calibrated probability makes both answers cost the same.

    The cut that did best on these very rows is noisy, so it is taken only if it did clearly better.
    """
    chances, happened = held_out.prediction.values[:, held_out.positive], held_out.actual == held_out.positive
    weights = held_out.weights / held_out.weights.mean()
    distinct, place = np.unique(chances, return_inverse=True)
    cuts = np.concatenate(
        [[0], np.maximum((distinct[1:] + distinct[:-1]) / 2, np.nextafter(distinct[:-1], 2)), [2]]
    )
    smooth = int(np.count_nonzero(sigmoid_curve(chances, happened, weights)(distinct) < fp / (fp + fn)))
    extra = weights * np.where(happened, fn, -fp)  # What it costs to call a row negative and not positive.
    totals, squares = (np.append(0, np.bincount(place, each).cumsum()) for each in (extra, extra**2))
    best = int(totals.argmin())
    clear = totals[smooth] - totals[best] > 2 * np.sqrt(abs(squares[smooth] - squares[best]))
    return float(cuts[best if clear else smooth])


@Step(
    params={
        "p": Number("The least probability at which a row is called positive.", None, low=0, high=1),
        "cost": NamedVector(
            "The costs of a false positive and a false negative, as in `c(fp=1, fn=5)`. The cheapest `p` is "
            "then found on inner folds.",
            None,
        ),
    },
    after=True,
    learns=lambda params: params["cost"] is not None,
    targets=("classes",),
    check=_check,
    example='data("mtcars")\nam ~ wt | nb |> threshold(c(0.2, 0.5)) | metrics(accuracy, recall)',
)
def threshold(held_out: Scored, p: float, cost: dict[str, float] | None) -> Threshold:
    """Follows a two-class model, and predicts the positive class when its probability is at least `p`."""
    return Threshold(_cheapest(held_out, **cost) if cost else p)

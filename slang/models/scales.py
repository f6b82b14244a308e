"""This module defines the scale that a target is fitted on, and the way back to its own units."""

from __future__ import annotations

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from slang.core.errors import SlangError
from slang.core.tags import stored
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.step import Transform
from slang.tasks.prediction import Prediction

ERRORS_KEPT = 100


@stored("target")
@dataclass(frozen=True, eq=False)
class TargetScale(Transform):
    """`TargetScale` is the transform that raises the target plus `shift` to a `power`, where 0 means the log.

    A mean on that scale, taken back, is too low. If `corrects`, a prediction is the mean over its errors of
    the values taken back: over `errors` (Duan's smearing) or, for a forecast, over its normal distribution.
    """

    power: float
    shift: float = 0.0
    corrects: bool = True
    errors: tuple[float, ...] = ()

    def forward(self, y: Array) -> Array:
        return np.sign(self.power) * (y + self.shift) ** self.power if self.power else np.log(y + self.shift)

    def back(self, values: Array) -> Array:
        if not self.power:
            return np.exp(values) - self.shift
        return np.maximum(np.sign(self.power) * values, 0) ** (1 / self.power) - self.shift

    def check(self, y: Array) -> None:
        lowest = y.min() + self.shift
        if lowest < 0 or (lowest == 0 and self.power <= 0):
            bound = f"{'of at least' if self.power > 0 else 'above'} {0 - self.shift:g}"
            hint = (
                "For a target with zeros, use `log1p` or `sqrt`." if y.min() == 0 else "Leave the step out."
            )
            raise SlangError(f"This scale needs a target {bound}, and its lowest is {y.min():g}.", hint)

    def apply_to_training(self, data: Data) -> Data:
        self.check(data.y)
        return replace(data, y=self.forward(data.y))

    def with_errors(self, errors: Array, weights: Array) -> TargetScale:
        """Keep a few numbers that stand for these errors. For logs, one does so exactly."""
        if not self.power:
            return replace(self, errors=(float(np.log(np.average(np.exp(errors), weights=weights))),))
        order = np.argsort(errors)
        shares = np.append(0, np.cumsum(weights[order])) / weights.sum()
        totals = np.append(0, np.cumsum((weights * errors)[order])) / weights.sum()
        means = np.diff(np.interp(np.linspace(0, 1, ERRORS_KEPT + 1), shares, totals)) * ERRORS_KEPT
        return replace(self, errors=tuple(means.tolist()))

    def mean(self, values: Array) -> Array:
        errors = self.errors or (0.0,)
        return sum((self.back(values + each) for each in errors), np.zeros(len(values))) / len(errors)

    def restored(self, prediction: Prediction) -> Prediction:
        """Return predictions and their bounds in the target's units."""
        values, extra = prediction.values, prediction.extra
        bounds = {name: self.back(each) for name, each in extra.items() if name.startswith(("low_", "high_"))}
        high = next((name for name in bounds if name.startswith("high_")), None)
        if not (self.corrects and high):
            return Prediction(self.mean(values), extra=extra | bounds)
        spread = np.nan_to_num(extra[high] - values) / NormalDist().inv_cdf(0.5 + float(high[5:]) / 200)
        nodes, weights = np.polynomial.hermite_e.hermegauss(15)
        means = self.back(values[:, None] + spread[:, None] * nodes) @ weights / weights.sum()
        return Prediction(means, extra=extra | bounds)

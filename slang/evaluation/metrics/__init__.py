"""Metrics, by family. Each knows what it scores and which way is better."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from slang.data.table import Array
from slang.declare import Declaration, Shelf
from slang.learners import Prediction, Target


class Undefined(Exception):
    """A metric has no value here. The message gives the reason, as in "an actual value is 0"."""


@dataclass(frozen=True, eq=False)
class Scored:
    """Predictions beside the truth, for one fold or several pooled.

    `actual` holds numbers, or integer positions in `classes`. For each row, `baseline` holds the training
    mean or class shares of its fold, and `trained_on` the number of training rows. For forecasts,
    `naive_error` holds the training rows' mean absolute seasonal-naive error.
    """

    actual: Array
    prediction: Prediction
    weights: Array
    baseline: Array
    trained_on: Array
    classes: tuple[str, ...] = ()
    positive: int = 1
    naive_error: Array | None = None
    empty_classes: int = 0

    @cached_property
    def predicted(self) -> Array:
        return self.prediction.predicted

    @cached_property
    def confusion(self) -> Array:
        """Counts, with a row for each actual class and a column for each predicted one."""
        size = len(self.classes)
        return np.bincount(self.actual * size + self.predicted, minlength=size * size).reshape(size, size)


@dataclass(frozen=True, kw_only=True, eq=False)
class Metric(Declaration):
    """Decorates `score(scored) -> float`, which raises Undefined where it has no value.

    pooled  whether the folds of a repeat are scored together, not one by one
    """

    targets: tuple[Target, ...]
    better: Literal["higher", "lower"]
    pooled: bool = False
    kind = "metric"

    @property
    def sign(self) -> int:
        """A score times this is a loss: lower is better."""
        return 1 if self.better == "lower" else -1


METRICS = Shelf(__name__, Metric)

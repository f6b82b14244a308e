"""This package holds the metrics, by family. Each declares its targets and which way is better."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any, Literal, cast

import numpy as np

from slang.core.declaration import Declaration, keywords
from slang.core.params import spelled
from slang.core.registry import Registry, registry
from slang.data.table import Array
from slang.tasks.prediction import Prediction


class Undefined(Exception):
    """A metric with no value raises `Undefined`, with a reason such as "an actual value is 0"."""


@dataclass(frozen=True, eq=False)
class Scored:
    """`Scored` holds predictions and the actual values, for one fold or for several pooled.

    `actual` holds numbers, or integer positions in `classes`. A row with a weight of 3 counts as three rows.
    For each row, `baseline` holds the training mean or class shares of its fold, and `trained_on` the weight
    of its training rows. For forecasts, `naive_error` holds the training rows' mean absolute seasonal-naive
    error. `empty_classes` counts the classes that the target declares beyond `classes`.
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
        """Return weighted counts, with a row for each actual class and a column for each predicted one."""
        size = len(self.classes)
        cells = self.actual * size + self.predicted
        return np.bincount(cells, self.weights, minlength=size * size).reshape(size, size)

    def mean(self, values: Array) -> float:
        """Return the weighted mean of a value for each row."""
        return float((self.weights * values).sum() / self.weights.sum())

    def take(self, rows: Array) -> Scored:
        arrays: dict[str, Any] = {
            field.name: value[rows]
            for field in fields(self)
            if isinstance(value := getattr(self, field.name), np.ndarray)
        }
        return replace(self, prediction=self.prediction.take(rows), **arrays)

    def without_weightless(self) -> Scored:
        return self if self.weights.all() else self.take(self.weights > 0)


@dataclass(frozen=True, kw_only=True, eq=False)
class Metric(Declaration):
    """A `Metric` declares a score. It decorates `score(scored, **params) -> float`.

    It may raise Undefined.
    It gets at least one row, and weights above 0, which `scored.mean` and `scored.confusion` allow for.

    pooled  whether the folds of a repeat are scored together, not one by one
    loss    gives a loss for each row, if on the same rows the score rises or falls with their mean. `compare`
            then pairs the rows' losses: by McNemar's test if they are booleans, else by the t-test
    arguments  its parameters as they were written; slang sets it
    """

    targets: tuple[str, ...]
    better: Literal["higher", "lower"]
    pooled: bool = False
    loss: Callable[..., Array] | None = None
    arguments: str = ""
    kind = "metric"
    registry = "metric"

    def given(self, params: Mapping[str, Any]) -> Metric:
        """Return the metric with its parameters set, so that `run` and `loss` take only the predictions."""
        if not params:
            return self
        run, loss = (each and partial(each, **keywords(params)) for each in (self.run, self.loss))
        written = ", ".join(f"{name}={spelled(value)}" for name, value in params.items())
        return replace(
            self, run=cast(Any, run), loss=loss, identity=f"{self.identity}({written})", arguments=written
        )

    @property
    def sign(self) -> int:
        """Return the factor that turns a score into a loss, for which lower is better."""
        return 1 if self.better == "lower" else -1


METRICS: Registry[Metric] = registry("metric")

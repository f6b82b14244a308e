"""This module combines the predictions of many folds into one score."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from slang.data.table import Array
from slang.tasks.metrics import Metric, Scored, Undefined
from slang.tasks.prediction import Prediction
from slang.tasks.schemes import Resampling


@dataclass(frozen=True, eq=False)
class Score:
    """A `Score` holds a metric's value for each fold, or for each repeat where folds are pooled.

    An undefined value is NaN. `places` has the repeat and fold of each value, with None for pooled folds.
    """

    values: Array
    places: tuple[tuple[int, int | None], ...]
    reason: str | None = None
    failed: bool = False

    @cached_property
    def valid(self) -> Array:
        return self.values[~np.isnan(self.values)]

    @cached_property
    def value(self) -> float:
        return float(self.valid.mean()) if len(self.valid) and not self.failed else np.nan

    @property
    def sd(self) -> float:
        return float(self.valid.std(ddof=1)) if len(self.valid) > 1 and not self.failed else np.nan

    @property
    def standard_error(self) -> float:
        return self.sd / max(len(self.valid), 1) ** 0.5


def pooled(folds: Sequence[Scored]) -> Scored:
    def joined(name: str) -> Any:
        parts = [getattr(fold, name) for fold in folds]
        if isinstance(parts[0], Prediction):
            return Prediction.concat(parts)
        return np.concatenate(parts) if isinstance(parts[0], np.ndarray) else parts[0]

    return (
        folds[0] if len(folds) == 1 else Scored(*(joined(field.name) for field in dataclasses.fields(Scored)))
    )


def score(metric: Metric, folds: Sequence[Scored | None], resampling: Resampling) -> Score:
    """Score the folds by a metric. `folds` has an entry for each split, which is None if the model failed."""
    together = (metric.pooled or resampling.pooled) and len(folds) > 1
    places = [(split.repeat, None if together else split.fold) for split in resampling.splits]
    values, kept, reason = [], [], None
    for place, run in itertools.groupby(zip(places, folds), key=lambda pair: pair[0]):
        parts = [fold for _, fold in run]
        sound = [part for part in parts if part is not None]
        value, why = measure(metric, pooled(sound)) if len(sound) == len(parts) else (np.nan, None)
        values.append(value)
        kept.append(place)
        reason = reason or why
    return Score(np.array(values), tuple(kept), reason, any(fold is None for fold in folds))


def measure(metric: Metric, scored: Scored) -> tuple[float, str | None]:
    """Return a metric's value, or NaN and the reason why it has none."""
    if not len(scored.actual):
        return np.nan, "there is no row to score"
    if not scored.weights.any():
        return np.nan, "every row has a weight of 0"
    try:
        with np.errstate(all="ignore"):
            value = float(metric.run(scored.without_weightless()))
    except Undefined as undefined:
        return np.nan, str(undefined)
    return (value, None) if np.isfinite(value) else (np.nan, "it is not finite")

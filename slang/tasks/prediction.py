"""This module defines a model's predictions for some rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from slang.core.tags import stored
from slang.data.table import Array, Column


@stored("prediction")
@dataclass(frozen=True, eq=False)
class Prediction:
    """A `Prediction` holds what a model predicts for some rows.

    `values` holds a number for each row, or a row of probabilities with a column for each class. `chosen`
    holds each row's class where that need not be the most probable one. `extra` holds further columns for
    `predict`, such as interval bounds.
    """

    values: Array
    chosen: Array | None = None
    extra: dict[str, Array] = field(default_factory=dict)

    @property
    def predicted(self) -> Array:
        if self.chosen is not None:
            return self.chosen
        return self.values.argmax(axis=1) if self.values.ndim == 2 else self.values

    def take(self, rows: Array | slice) -> Prediction:
        chosen = None if self.chosen is None else self.chosen[rows]
        return Prediction(self.values[rows], chosen, {name: each[rows] for name, each in self.extra.items()})

    @staticmethod
    def concat(parts: Sequence[Prediction]) -> Prediction:
        if len(parts) == 1:
            return parts[0]
        decided = any(part.chosen is not None for part in parts)
        shared = [name for name in parts[0].extra if all(name in part.extra for part in parts)]
        return Prediction(
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.predicted for part in parts]) if decided else None,
            {name: np.concatenate([part.extra[name] for part in parts]) for name in shared},
        )


def baseline(y: Array, classes: int, weights: Array | None = None) -> Array:
    """Return the share of each class, or the mean of a numeric target."""
    if weights is None or not weights.any():
        weights = np.ones(len(y))
    if classes:
        return np.bincount(y, weights, minlength=classes) / weights.sum()
    return np.asarray(np.average(y, weights=weights))


def prediction_columns(prediction: Prediction, classes: tuple[str, ...]) -> dict[str, Column]:
    predicted = Column.coded(prediction.predicted, classes) if classes else Column.of(prediction.predicted)
    shares = {f"prob_{name}": Column(prediction.values[:, index]) for index, name in enumerate(classes)}
    return (
        {"predicted": predicted} | shares | {name: Column.of(each) for name, each in prediction.extra.items()}
    )

"""This module defines a model's predictions for some rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from slang.core.errors import SlangError
from slang.core.tags import stored
from slang.data.table import Array, Column, number_label
from slang.tasks.survival_curves import Curves, JoinedCurves

NO_TIMES = "`times` is for models of survival times."


@stored("prediction")
@dataclass(frozen=True, eq=False)
class Prediction:
    """A `Prediction` holds what a model predicts for some rows.

    `values` holds a number for each row, or a row of probabilities with a column for each class. `chosen`
    holds each row's class where that need not be the most probable one. `extra` holds further columns for
    `predict`, such as interval bounds. A survival model gives `curves`, and its `values` are the logarithms
    of relative risks.
    """

    values: Array
    chosen: Array | None = None
    extra: dict[str, Array] = field(default_factory=dict)
    curves: Curves | None = None

    @property
    def predicted(self) -> Array:
        if self.chosen is not None:
            return self.chosen
        return self.values.argmax(axis=1) if self.values.ndim == 2 else self.values

    def take(self, rows: Array | slice) -> Prediction:
        chosen = None if self.chosen is None else self.chosen[rows]
        extra = {name: each[rows] for name, each in self.extra.items()}
        return Prediction(
            self.values[rows], chosen, extra, None if self.curves is None else self.curves.take(rows)
        )

    @staticmethod
    def concat(parts: Sequence[Prediction]) -> Prediction:
        if len(parts) == 1:
            return parts[0]
        decided = any(part.chosen is not None for part in parts)
        shared = [name for name in parts[0].extra if all(name in part.extra for part in parts)]
        curves = [part.curves for part in parts if part.curves is not None]
        return Prediction(
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.predicted for part in parts]) if decided else None,
            {name: np.concatenate([part.extra[name] for part in parts]) for name in shared},
            JoinedCurves.of(curves) if len(curves) == len(parts) else None,
        )


def baseline(y: Array, classes: int, weights: Array | None = None) -> Array:
    """Return the share of each class, or the mean of a numeric target."""
    if weights is None or not weights.any():
        weights = np.ones(len(y))
    if classes:
        return np.bincount(y, weights, minlength=classes) / weights.sum()
    return np.asarray(np.average(y, weights=weights))


def prediction_columns(
    prediction: Prediction, classes: tuple[str, ...], times: Sequence[float] = ()
) -> dict[str, Column]:
    """Return the columns of `predict`. A survival model gives its chances of lasting beyond `times`."""
    if (curves := prediction.curves) is not None:
        chances = zip(map(number_label, times), curves.at(np.array([times], float)).T)
        columns = {"risk": Column(np.exp(prediction.values)), "median": Column(curves.medians())}
        return columns | {f"survival_{time}": Column(each) for time, each in chances}
    if times:
        raise SlangError(NO_TIMES)
    predicted = Column.coded(prediction.predicted, classes) if classes else Column.of(prediction.predicted)
    shares = {f"prob_{name}": Column(prediction.values[:, index]) for index, name in enumerate(classes)}
    return (
        {"predicted": predicted} | shares | {name: Column.of(each) for name, each in prediction.extra.items()}
    )

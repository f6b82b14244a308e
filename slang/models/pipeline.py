"""This module defines fitted pipelines, which predict from a table's raw columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from slang.core.tags import stored
from slang.data.table import Table
from slang.formula.encoder import Encoder
from slang.formula.frame import Frame
from slang.models.learner import Model
from slang.models.missing import CompleteRows, Fill, note_filled
from slang.models.scales import TargetScale
from slang.models.step import Adjustment, Transform
from slang.tasks.prediction import Prediction


class Predictor:
    """A `Predictor` predicts from a table. Like a Model, it is a frozen dataclass of plain data."""

    def predict(self, table: Table) -> Prediction:
        raise NotImplementedError

    @property
    def core(self) -> Pipeline | None:
        """Return the single learner's pipeline that `coef`, `nodes` and the like describe, if any."""
        return None

    @property
    def averaged(self) -> list[tuple[Predictor, float]]:
        """Return each member with its share, if its predictions are the weighted mean of theirs."""
        return []


@stored("pipeline.preparation")
@dataclass(frozen=True, eq=False)
class Preparation:
    """A `Preparation` is a fitted encoder and the fitted steps that turn a table into a learner's input."""

    encoder: Encoder
    transforms: tuple[Transform, ...] = ()
    saw_y: bool = False

    def apply(self, table: Table) -> Frame:
        x = before = self.encoder.encode(table, len(table))
        for transform in self.transforms:
            before, x = x, transform.apply(x)
        if x is not before and isinstance(self.transforms[-1], Fill | CompleteRows):
            note_filled(before, x)
        return x


@stored("pipeline.fit")
@dataclass(frozen=True, eq=False)
class Fit:
    """A `Fit` is a fitted model, with the shape of the data that it was trained on.

    `variables` counts its variables. `seen` has the positions of its classes among the study's `classes`.
    """

    model: Model
    variables: int
    seen: tuple[int, ...] = ()
    classes: int = 0

    def widened(self, prediction: Prediction) -> Prediction:
        """Add a column of probability 0 for each class that the training rows lacked."""
        if len(self.seen) == self.classes:
            return prediction
        seen, values = np.array(self.seen), np.zeros((len(prediction.values), self.classes))
        values[:, seen] = prediction.values
        values[np.isnan(prediction.values[:, 0])] = np.nan
        return replace(prediction, values=values, chosen=seen[prediction.predicted])

    def predict(self, x: Frame) -> Prediction:
        if x.values.shape[1] != self.variables:
            raise ValueError("the model was fitted to other variables")
        return self.widened(self.model.predict(x))


@stored("pipeline")
@dataclass(frozen=True, eq=False)
class Pipeline(Predictor):
    """A `Pipeline` is a fitted preparation followed by one fitted model, of the target on some `scale`."""

    preparation: Preparation
    fit: Fit
    scale: TargetScale | None = None

    def predict(self, table: Table) -> Prediction:
        x = self.preparation.apply(table).carrying(table, self.fit.model.carried)
        return self.restored(self.fit.predict(x))

    def restored(self, prediction: Prediction) -> Prediction:
        """Return the model's own predictions in the target's units."""
        return self.scale.restored(prediction) if self.scale else prediction

    @property
    def core(self) -> Pipeline:
        return self

    @property
    def averaged(self) -> list[tuple[Predictor, float]]:
        members = [] if self.scale else self.fit.model.averaged
        return [(replace(self, fit=replace(self.fit, model=model)), share) for model, share in members]


@stored("pipeline.adjusted")
@dataclass(frozen=True, eq=False)
class Adjusted(Predictor):
    """`Adjusted` is a predictor followed by the steps that adjust its predictions."""

    inner: Predictor
    adjustments: tuple[Adjustment, ...]
    positive: int

    def predict(self, table: Table) -> Prediction:
        return self.adjusted(self.inner.predict(table))

    def adjusted(self, prediction: Prediction) -> Prediction:
        return adjust(prediction, self.adjustments, self.positive)

    @property
    def core(self) -> Pipeline | None:
        return self.inner.core


def adjust(prediction: Prediction, adjustments: Sequence[Adjustment], positive: int) -> Prediction:
    for adjustment in adjustments:
        prediction = adjustment.adjust(prediction, positive)
    return prediction

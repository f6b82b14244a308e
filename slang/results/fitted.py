"""A fitted model on its own: all that predicting needs, and all that `save` keeps."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from slang.data.table import Array, Table
from slang.errors import SlangError, listing, nearest
from slang.learners import Prediction
from slang.plan.pipeline import Adjusted, Predictor
from slang.results.tidy import keyed, prediction_columns, with_identifier
from slang.tags import stored


@stored("model")
@dataclass(frozen=True, eq=False)
class FittedModel:
    """`keys` has its `model` label, and its `task` if the study had several.

    `types` has no rows, and a column for each one that it reads.
    """

    keys: dict[str, str]
    formula: str
    classes: tuple[str, ...]
    types: Table
    identifier: str | None
    predictor: Predictor

    def predict(self, table: Table, interval: str | None = None, level: float = 0.95) -> Table:
        """A row for each row of a table that has the training columns' types."""
        prediction = self.predictor.predict(table)
        bounds = self._bounds(table, interval, level) if interval else {}
        made = Table.of(
            {"row": np.arange(1, len(table) + 1)} | prediction_columns(prediction, self.classes) | bounds
        )
        if self.identifier and self.identifier in table:
            made = with_identifier(made, self.identifier, table[self.identifier])
        return keyed(self.keys, made)

    def _bounds(self, table: Table, interval: str, level: float) -> dict[str, Array]:
        pipeline = self.predictor.core
        if pipeline is None or not hasattr(pipeline.fit.model, "intervals"):
            return {}
        bounds = pipeline.fit.model.intervals(pipeline.preparation.apply(table), interval, level)
        if isinstance(self.predictor, Adjusted) and not self.classes:
            return {name: self.predictor.adjusted(Prediction(each)).values for name, each in bounds.items()}
        return bounds


@stored("models")
@dataclass(frozen=True, eq=False)
class FittedModels:
    """A model for each task and label. This is what a saved model's file holds."""

    models: tuple[FittedModel, ...]

    @property
    def types(self) -> Table:
        return Table({name: each for model in self.models for name, each in model.types.columns.items()})

    def predict(self, table: Table, interval: str | None = None, level: float = 0.95) -> Table:
        require_columns(table, self.types, "The rows to predict")
        made = Table.concat([model.predict(table, interval, level) for model in self.models])
        if interval and "low" not in made:
            raise SlangError("This model gives no intervals.")
        return made.named("predict")


def require_columns(table: Table, types: Table, what: str) -> None:
    if absent := [name for name in types.columns if name not in table]:
        close = nearest(absent[0], (name for name in table.columns if name not in types))
        hint = f"Is `{close}` meant to be `{absent[0]}`?" if close else f"They have {listing(table.columns)}."
        raise SlangError(f"{what} lack {listing(absent)}.", hint)

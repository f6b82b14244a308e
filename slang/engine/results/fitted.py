"""A fitted model is all that predicting needs, and all that `save` keeps."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import collecting
from slang.core.tags import stored
from slang.data.expressions.recipe import Recipe
from slang.data.table import Array, Table
from slang.engine.results.target import Target
from slang.engine.results.tidy import keyed, with_identifier
from slang.models import abilities
from slang.models.conformal import HeldOutErrors
from slang.models.contributions.reference import Reference
from slang.models.pipeline import Adjusted, Predictor
from slang.tasks.prediction import Prediction, prediction_columns

SAVE_AGAIN = "That takes a model of classes or numbers. If this is one, fit and save it again."


@stored("model")
@dataclass(frozen=True, eq=False)
class FittedModel:
    """This is one model that was fitted to one task.

    `keys` has its `model` label, and its `task` if the study had several.

    `types` has no rows, and a column for each one that `predictor` reads. `recipe` makes those that
    came from `mutate`. `errors` gives conformal intervals and `reference` contributions; each is made only
    to be saved or used. `target` gives scores on new rows.
    """

    keys: dict[str, str]
    formula: str
    classes: tuple[str, ...]
    types: Table
    identifier: str | None
    predictor: Predictor
    recipe: Recipe = field(default_factory=Recipe)
    errors: HeldOutErrors | None = None
    reference: Reference | None = None
    target: Target | None = None

    def predict(
        self, table: Table, interval: str | None = None, level: float = 0.95, times: Sequence[float] = ()
    ) -> Table:
        """Return a row for each row of a table that has the training columns' types."""
        table = self.recipe.apply(table, self.types, "The rows to predict")
        prediction = self.predictor.predict(table)
        if interval == "prediction" and "low_95" in prediction.extra:
            from slang.models.forecasting.future import at_levels

            bounds = dict(
                zip(("low", "high"), at_levels(self.predictor, table, (100 * level,)).extra.values())
            )
            prediction = Prediction(prediction.values)
        else:
            bounds = self._bounds(table, prediction.values, interval, level) if interval else {}
        made = Table.of(
            {"row": np.arange(1, len(table) + 1)}
            | prediction_columns(prediction, self.classes, times)
            | bounds
        )
        if self.identifier and self.identifier in table:
            made = with_identifier(made, self.identifier, table[self.identifier])
        return keyed(self.keys, made)

    @property
    def has_interval_formula(self) -> bool:
        """Whether the model itself gives prediction intervals. Of the `glm` families, only some do."""
        try:
            with collecting():
                return bool(self._formula_bounds(self.types, "prediction", 0.95))
        except SlangError:
            return False

    def _bounds(self, table: Table, predicted: Array, interval: str, level: float) -> dict[str, Array]:
        if self.errors and interval == "prediction":
            bounds = self.errors.bounds(predicted, level)
            # Held-out rows of known groups say little about the error in a new group.
            for name, own in self._new_group_bounds(table, level).items():
                bounds[name] = np.where(np.isnan(own), bounds[name], own)
        else:
            bounds = self._formula_bounds(table, interval, level)
        if isinstance(self.predictor, Adjusted) and not self.classes:
            return {name: self.predictor.adjusted(Prediction(each)).values for name, each in bounds.items()}
        return bounds

    def _new_group_bounds(self, table: Table, level: float) -> dict[str, Array]:
        pipeline = self.predictor.core
        if pipeline is None or not (intervals := abilities.new_group_intervals.of(pipeline.fit.model)):
            return {}
        bounds = intervals(pipeline.preparation.apply(table), level)
        return {name: pipeline.scale.back(each) if pipeline.scale else each for name, each in bounds.items()}

    def _formula_bounds(self, table: Table, interval: str, level: float) -> dict[str, Array]:
        pipeline = self.predictor.core
        if pipeline is None or not (intervals := abilities.intervals.of(pipeline.fit.model)):
            return {}
        bounds = intervals(pipeline.preparation.apply(table), interval, level)
        if scale := pipeline.scale:
            back = scale.back if interval == "prediction" else scale.mean
            return {name: back(each) for name, each in bounds.items()}
        return bounds


@stored("models")
@dataclass(frozen=True, eq=False)
class FittedModels:
    """These are a study's fitted models, one for each task and label. A saved model's file holds them."""

    models: tuple[FittedModel, ...]

    @property
    def types(self) -> Table:
        """An empty table with each column that the rows to predict may need."""
        return _joined(model.recipe.readable_types(model.types) for model in self.models)

    @property
    def file_types(self) -> Table:
        """An empty table with each column of the training file that the models need."""
        return _joined(model.recipe.file_types(model.types) for model in self.models)

    def check(self, table: Table, what: str) -> None:
        """Raise an error, which calls the rows `what`, if they lack a column."""
        with collecting():
            self.models[0].recipe.apply(table.take(slice(0)), self.models[0].types, what)

    def predict(
        self, table: Table, interval: str | None = None, level: float = 0.95, times: Sequence[float] = ()
    ) -> Table:
        made = Table.concat([model.predict(table, interval, level, times) for model in self.models])
        if interval and "low" not in made:
            raise SlangError("This model gives no intervals.")
        return made.named("predict")


def _joined(tables: Iterable[Table]) -> Table:
    return Table({name: column for table in tables for name, column in table.columns.items()})

"""This module keeps what it takes to score a saved model on new rows."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from slang.core.errors import SlangError, counted
from slang.core.notes import note
from slang.core.tags import stored
from slang.data.expressions.recipe import Recipe
from slang.data.levels import as_target, trained_types
from slang.data.table import Array, Column, Table
from slang.formula.encoder import Response
from slang.syntax import tree
from slang.tasks.metrics import Scored
from slang.tasks.prediction import Prediction

if TYPE_CHECKING:
    from slang.models.study import CompiledStudy
    from slang.tasks.task import Trial


@stored("model.target")
@dataclass(frozen=True, eq=False)
class Target:
    """A target is a formula's left side as it was in training, with the names of the study's `metrics`.

    `recipe` makes its columns and the `weights`.
    `baseline` is the training rows' mean or their class shares, and `trained_on` their total weight.
    """

    expression: tree.Node
    types: Table
    constants: dict[str, Column]
    facts: tuple[Any, ...]
    recipe: Recipe
    positive: int
    baseline: Array
    trained_on: float
    metrics: tuple[str, ...]
    weights: str | None

    @staticmethod
    def of(study: CompiledStudy, trial: Trial) -> Target:
        from slang.compiler.trials import target_origins

        task, rows = trial.task, trial.final
        assert task.response
        own, truth = task.response.learned_on(rows.take(task.response.types)), task.truth(rows, rows)
        types = trained_types(own.types, task.table)
        types = types.with_columns({name: as_target(each) for name, each in types.columns.items()})
        made = [*types.columns, *filter(None, [task.weights])]
        recipe = Recipe.of(study.table, made, target_origins(study.table, set(types.columns)))
        metrics = tuple(each.name for each in study.metrics)
        learned = task.positive, np.asarray(truth.baseline), float(truth.trained_on), metrics, task.weights
        return Target(own.expression, types, own.constants, own.facts, recipe, *learned)

    def beside(self, prediction: Prediction, rows: Table, classes: tuple[str, ...]) -> Scored:
        """Return the predictions of the rows that have a target, beside their targets."""
        from slang.compiler.trials import with_test_classes

        table = self.recipe.only(self.types.columns).apply(rows, self.types, "The test rows")
        response = Response(self.expression, self.types, self.constants, self.facts, classes)
        known = np.flatnonzero(response.known(table))
        if not len(known):
            raise SlangError("There is no test row to score on.")
        if len(known) < len(table):
            note(f"Left out {counted(len(table) - len(known), 'test row')} where the target is missing.")
        table, prediction, baseline = table.take(known), prediction.take(known), self.baseline
        response = with_test_classes(response, table)
        if added := response.test_only:
            prediction = replace(prediction, values=np.pad(prediction.values, ((0, 0), (0, added))))
            baseline = np.pad(baseline, (0, added))
        weights = self._weights(rows.take(known))
        baselines = np.broadcast_to(baseline, (len(table), *baseline.shape))
        sizes = np.full(len(table), self.trained_on)
        return Scored(
            response.values(table), prediction, weights, baselines, sizes, response.classes, self.positive
        )

    def _weights(self, rows: Table) -> Array:
        """Return how much each row counts. Rows that lack the weights, or their sources, count alike."""
        from slang.compiler.checks import check_weights

        if self.weights in self.recipe.outputs:
            with suppress(SlangError):
                rows = self.recipe.only([self.weights]).apply(rows, Table({}), "The test rows")
        if not self.weights or self.weights not in rows:
            return np.ones(len(rows))
        check_weights(self.weights, rows[self.weights])
        return rows[self.weights].values

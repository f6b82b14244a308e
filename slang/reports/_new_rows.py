"""This module scores fitted models, saved ones too, on rows that arrived after training."""

from __future__ import annotations

import math
from collections.abc import Callable

from slang.core.errors import SlangError, counted
from slang.core.notes import note, predicting
from slang.data.table import Table
from slang.engine.results.fitted import SAVE_AGAIN, FittedModels
from slang.engine.runner import Runner
from slang.reports.blocks import Grid, Shown, Text
from slang.tasks.metrics import METRICS
from slang.tasks.scoring import measure


def rows_to_score(models: FittedModels, test: Callable[[Table], Table]) -> Table:
    """Return the rows, read with the types that the predictors and the target had in training."""
    targets = [model.target for model in models.models if model.target]
    if len(targets) < len(models.models):
        hint = f"{SAVE_AGAIN} For survival times, use `holdout(test=table)` in the study."
        raise SlangError("This model does not hold how its target was made.", hint)
    if len({model.keys.get("task") for model in models.models}) > 1:
        hint = "Use `holdout(test=table)` in the study, which gives each its own rows."
        raise SlangError("This has a model for each of several targets or groups.", hint)
    types = models.types
    for target in targets:
        types = types.with_columns(target.recipe.readable_types(target.types).columns)
    return test(types)


def scores_on(models: FittedModels, runner: Runner, rows: Table) -> Shown:
    long, wide = [], []
    for model in models.models:
        assert model.target
        with predicting():
            table = model.recipe.apply(rows, model.types, "The test rows")
            scored = model.target.beside(runner.call(model.predictor.predict, table), rows, model.classes)
        values = {}
        for name in model.target.metrics:
            values[name], reason = (
                measure(METRICS[name], scored) if METRICS.find(name) else (math.nan, "it is unknown")
            )
            if reason:
                note(f"`{name}` is NA because {reason}, for", [model.keys["model"]])
        wide.append(model.keys | values)
        long += [model.keys | {"on": "test", "metric": name, "value": each} for name, each in values.items()]
    heading = Text(f"Scores on {counted(len(scored.actual), 'new row')}", "heading") if wide else Text("")
    return Shown((Table.from_rows(long).named("scores"),), (heading, Grid(Table.from_rows(wide))))

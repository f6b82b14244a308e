"""These helpers run a calculation on each fitted model and its training rows, as a job."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from slang.core.params import Number
from slang.data.rows import Rows
from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.formula.frame import Data
from slang.formula.special.strata import variables_of
from slang.models import abilities, fitting
from slang.models.abilities import Ability, Given
from slang.models.estimates import Estimates
from slang.models.pipeline import Pipeline, Predictor
from slang.reports.blocks import Block, Grid, Text
from slang.tasks.task import Task

LEVEL = Number("The confidence level of the bounds.", 0.95, above=0, below=1)


@dataclass(frozen=True, eq=False)
class Trained:
    """`Trained` is a fitted pipeline beside the rows that it was trained on."""

    pipeline: Pipeline
    task: Task
    train: Rows
    weights: str | None

    @cached_property
    def data(self) -> Data:
        return fitting.training_data(self.pipeline, self.task, self.train, self.weights)

    @cached_property
    def table(self) -> Table:
        """The columns that the formula reads, in the rows of `data`."""
        assert self.data.rows is not None
        order = np.argsort(self.train.index)
        places = order[np.searchsorted(self.train.index, self.data.rows, sorter=order)]
        return Table(self.task.inputs(self.train, self.train).columns).take(places)

    def ask(self, ability: Ability[Given], *arguments: Any) -> Given | None:
        """Return what an ability that takes the training rows gives, or None if the model lacks it."""
        give = ability.of(self.pipeline.fit.model)
        return give(self.data, *arguments) if give else None

    @cached_property
    def estimates(self) -> Estimates:
        estimates = self.describe(abilities.estimates)
        assert isinstance(estimates, Estimates)
        return estimates

    def describe(self, ability: Ability[Any]) -> Any:
        return fitting.describe(self.pipeline, ability, self.task, self.train, self.weights)


def computed(
    result: StudyResult, ability: Ability[Any], calculate: Callable[..., Any], *arguments: Any
) -> dict[Entry, Any]:
    """Return `calculate(trained, *arguments)` for each entry whose model has the ability."""

    def plan(entry: Entry) -> Any:
        trained = entry.fitted(), entry.task, entry.trial.final, entry.weights
        return entry.planner.job(_calculated, calculate, ability, *trained, *arguments, keep=True)

    return result.values(result.each(plan, ability))


def _calculated(
    calculate: Callable[..., Any],
    ability: Ability[Any],
    predictor: Predictor,
    task: Task,
    train: Rows,
    weights: str | None,
    *arguments: Any,
) -> Any:
    if predictor.core is None or not ability.of(predictor.core.fit.model):
        return None
    return calculate(Trained(predictor.core, task, train, weights), *arguments)


def with_aside(*lines: str) -> Callable[[Entry, Table], list[Block]]:
    """Return a view that shows a table, and under it each of these lines that is not empty."""
    return lambda _, table: [Grid(table), *(Text(line, "aside") for line in lines if line)]


def errors_said(entry: Entry) -> str:
    """Return a line that says how a model's standard errors were found, unless in the usual way."""
    params = entry.candidate.params
    if isinstance(clusters := params.get("cluster"), tuple):
        return f"Standard errors are clustered by {' and '.join(clusters)}."
    if params.get("robust") or variables_of(entry.task.predictors.layout, "cluster"):
        return "Standard errors are robust."
    return f"Standard errors are robust ({params['se']})." if str(params.get("se")).startswith("HC") else ""

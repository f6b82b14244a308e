"""This module declares `auto`, which fits a portfolio of models and weighs them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from slang.core.declaration import Use
from slang.core.jobs import Ref
from slang.core.params import ColumnName, Number
from slang.data.doubts import is_free_text, is_prose
from slang.data.table import Column
from slang.formula.frame import Data
from slang.models.ensembles._portfolio import Setup, blend, fit_portfolio, members
from slang.models.ensembles.blend import Blend
from slang.models.fitting import Prepared
from slang.models.learner import Learner
from slang.models.planner import Planner
from slang.models.step import STEPS
from slang.models.trees.levels import has_many_levels
from slang.tasks.task import Task


def _step_for(column: Column, is_spare: bool) -> str | None:
    if is_spare:
        return "tfidf" if is_prose(column) else None
    if column.kind == "date":
        return "dates"
    if not column.levels or column.ordered:
        return None
    if is_free_text(column):
        return "tfidf"
    return "encode" if has_many_levels(column) else None


def _steps(task: Task) -> list[Use]:
    """Return a step for each predictor that holds dates, free text or many levels."""
    predictors = task.predictors
    names = [*(each.name for each in predictors.layout.variables), *predictors.spare]
    steps = {
        name: _step_for(task.table[name], name in predictors.spare)
        for name in names
        if name in predictors.types
    }
    return [STEPS[step].on(name) for name, step in steps.items() if step]


def _setup(prepared: Prepared, task: Task) -> Setup:
    return Setup.of(prepared.data, task.rng("auto", prepared.data.rows))


def _plan(planner: Planner, params: Mapping[str, Any], prepared: Ref) -> Ref | None:
    """Plan a job for each member. With `time` they share one job, and so one clock."""
    if params["time"]:
        return None
    setup = planner.job(_setup, prepared, planner.task)
    return planner.job(blend, setup, members(planner.job, setup))


@Learner(
    model=Blend,
    params={
        "time": Number(
            "The seconds that the fit may take, in which it tries more members. Fits on folds share as many.",
            None,
            above=0,
            high=86_400,
        ),
        "weights": ColumnName("A column of row weights.", None),
    },
    missing="keep",
    design=False,
    selective=True,
    steps=_steps,
    reads_text=True,
    plan=_plan,
    timed="time",
    summary=("members",),
    effort=100,
    example='data("iris")\nSpecies ~ . | auto | holdout(0.3); scores; members',
)
def auto(data: Data, rng: np.random.Generator, time: float | None, weights: str | None) -> Blend:
    """Builds the best model that it can: boosted trees, a network and smooth models, weighed on inner folds.

    It prepares dates, free text and factors with many levels by itself. Without `time`, the result depends
    only on the rows and the seed.
    """
    return fit_portfolio(data, rng, time)

"""This module defines `selftrain`, which lets a classifier learn from rows that have no target."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.jobs import Failure, Ref, evaluate
from slang.core.notes import collecting
from slang.core.params import Component, Number, Whole
from slang.data.rows import Rows
from slang.data.table import Table
from slang.models.candidate import Candidate, Composite
from slang.models.planner import Planner
from slang.tasks.task import Task


def _usable(task: Task, train: Rows) -> Table | None:
    """Return the rows with no target that `train` may learn from. Held-out groups stay out of sight."""
    inputs = task.unlabelled_inputs(train)
    if inputs is None or task.unlabelled is None:
        return None
    table = Table(task.unlabelled.columns | inputs.columns)
    if not task.group:
        return table
    groups = task.table[task.group].values
    held_out = np.setdiff1d(groups, groups[train.index])
    return table.take(~np.isin(table[task.group].values, held_out))


def _self_trained(
    model: Any, member: Candidate, task: Task, train: Rows, threshold: float, maxit: int
) -> Any:
    if (waiting := _usable(task, train)) is None:
        return model
    assert task.response
    table = Table(train.take().columns | task.inputs(train, train).columns)
    # A row takes a class by copying, from a row of that class, the columns that the target is made of.
    examples = np.zeros(len(task.classes), np.intp)
    examples[task.actual(train)] = np.arange(len(train))
    labels = table.select(task.response.types.columns).take(examples)
    with collecting():  # The first fit has made the member's notes.
        for _ in range(maxit):
            if isinstance(model, Failure) or not len(waiting):
                break
            chances = model.predict(waiting).values
            if not (sure := chances.max(axis=1) > threshold).any():
                break
            added = waiting.take(sure).with_columns(labels.take(chances[sure].argmax(axis=1)).columns)
            table, waiting = Table.concat([table, added]), waiting.take(~sure)
            larger = replace(task, table=table, unlabelled=None, folds=None)
            model = evaluate(Planner(larger, [member]).fitted(member, Rows.all(table)))
    return model


def _check(candidate: Candidate, task: Task, train: Rows) -> int:
    if not task.classes:
        raise SlangError("`selftrain` is for classes, as it goes by their probabilities.")
    if task.unlabelled is None:
        hint = "Add them to the table, with the target left empty."
        raise SlangError("`selftrain` learns from rows with no target, and there are none.", hint)
    if task.time:
        raise SlangError("`selftrain` cannot keep to the order of time.", "Use `cv`, or a random `holdout`.")
    return 1 + candidate.params["maxit"]


@Composite(
    params={
        "model": Component("A model of classes.", kind="learner"),
        "threshold": Number(
            "The probability above which a row gets its predicted class.", 0.75, low=0, below=1
        ),
        "maxit": Whole("The most times to label rows and fit again.", 10, low=1),
    },
    members="model",
    check=_check,
    reads_unlabelled=True,
    example='data("airquality")\nOzone > 50 ~ Temp + Wind | lda; selftrain(lda) | cv(5)',
)
def selftrain(planner: Planner, candidate: Candidate, train: Rows) -> Ref:
    """Fits a model, gives its surest predictions to the rows that have no target, and fits it again."""
    (member,), params = candidate.members, candidate.params
    given = planner.fitted(member, train), member, planner.task, train, params["threshold"], params["maxit"]
    return planner.job(_self_trained, *given, keep=train is planner.final)

"""This module defines `ensemble`, which averages, votes on or stacks the predictions of several models."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from slang.core.errors import SlangError, counted
from slang.core.jobs import Failure, Ref
from slang.core.params import Component, Number, Whole
from slang.core.tags import stored
from slang.data.rows import Rows
from slang.data.table import Array, Table
from slang.formula.frame import Frame
from slang.formula.layout import Variable
from slang.models import fitting
from slang.models.candidate import Candidate, Composite
from slang.models.forecasting.intervals import with_intervals
from slang.models.learner import Learner
from slang.models.pipeline import Fit, Predictor
from slang.models.planner import Planner
from slang.tasks.kind import SCORED, SUPERVISED
from slang.tasks.prediction import Prediction
from slang.tasks.schemes import Resampling
from slang.tasks.survival_curves import MeanCurves
from slang.tasks.task import Task


@stored("ensemble.rule")
@dataclass(frozen=True, eq=False)
class Combiner:
    """A `Combiner` turns the members' predictions into one. `classes` counts the training table's classes."""

    positive: int
    classes: int
    vote: int | None = None
    trim: float | None = None
    weights: tuple[float, ...] | None = None
    stack: Fit | None = None

    def dropped(self, members: int) -> int:
        """Return how many members `trim` drops at each end."""
        return min(int((self.trim or 0) * members), (members - 1) // 2)

    def combine(self, members: list[Prediction]) -> Prediction:
        if self.stack:
            return self.stack.predict(_features(members, self.positive, self.classes))
        values = np.stack([member.values for member in members])
        if dropped := self.dropped(len(members)):
            values = np.sort(values, axis=0)[dropped:-dropped]
        mean = np.average(values, axis=0, weights=self.weights or np.ones(len(values)))
        if mean.ndim == 1:
            curves = tuple(member.curves for member in members if member.curves is not None)
            return Prediction(mean, curves=MeanCurves(curves, self.weights, dropped) if curves else None)
        # Trimming each class apart can leave shares that do not add up to 1, or none at all.
        mean[mean.sum(axis=1) == 0] = 1
        mean /= mean.sum(axis=1, keepdims=True)
        return Prediction(mean, self._voted(members, mean, self.vote) if self.vote else None)

    def _voted(self, members: list[Prediction], mean: Array, needed: int) -> Array:
        votes = np.zeros(mean.shape, np.int32)
        for member in members:
            votes[np.arange(len(votes)), member.predicted] += 1
        if self.classes == 2:
            return np.where(votes[:, self.positive] >= needed, self.positive, 1 - self.positive)
        second, first = np.sort(votes, axis=1)[:, -2:].T
        return np.where((first > second) & (first >= needed), votes.argmax(axis=1), mean.argmax(axis=1))


@stored("ensemble")
@dataclass(frozen=True, eq=False)
class Ensemble(Predictor):
    """An `Ensemble` holds the fitted members and the rule that combines their predictions."""

    members: tuple[Predictor, ...]
    rule: Combiner

    def predict(self, table: Table) -> Prediction:
        return self.rule.combine([member.predict(table) for member in self.members])

    @property
    def averaged(self) -> list[tuple[Predictor, float]]:
        if self.rule.stack or self.rule.trim:
            return []
        weights = self.rule.weights or (1.0,) * len(self.members)
        return [(member, weight / sum(weights)) for member, weight in zip(self.members, weights) if weight]


def _features(members: list[Prediction], positive: int, classes: int) -> Frame:
    """Build the predictors of a stacking model.

    Each member gives its predicted number, its positive class's probability, or with more classes all its
    probabilities.
    """
    blocks = [np.column_stack([member.values])[:, : classes or 1] for member in members]
    values = np.hstack([block[:, [positive]] if block.shape[1] == 2 else block for block in blocks])
    return Frame.of(values, [Variable(f"member{index}") for index in range(values.shape[1])])


def _assemble(members: list[Predictor], rule: Combiner) -> Ensemble:
    return Ensemble(tuple(members), rule)


def _train_stack(
    predictions: list[Prediction], folds: Resampling, stack: Candidate, task: Task, train: Rows
) -> Combiner | Failure:
    """Fit the stacking model. `predictions` has each member's prediction for each fold, member by member."""
    count = len(folds.splits)
    members = [
        Prediction.concat(predictions[start : start + count]) for start in range(0, len(predictions), count)
    ]
    rows = Rows(
        train.table, np.concatenate([each.test.index for each in folds.splits]), repeats=train.repeats
    )
    data = fitting.with_target(
        task,
        rows,
        _features(members, task.positive, task.trained_classes),
        stack.params.get("weights"),
    )
    (fit,) = fitting.fit_variants(data, stack.learner, (stack.params,), task)
    return fit if isinstance(fit, Failure) else Combiner(task.positive, task.trained_classes, stack=fit)


def _rule(planner: Planner, candidate: Candidate, train: Rows) -> Combiner | Ref:
    params, task = candidate.params, planner.task
    if not params["stack"]:
        return Combiner(
            task.positive, task.trained_classes, params["vote"], params["trim"], params["weights"]
        )
    folds = planner.once(task.inner_split, train)
    held_out = [
        planner.predicted(each, split.train, split.test)
        for each in candidate.members
        for split in folds.splits
    ]
    return planner.job(_train_stack, held_out, folds, params["stack"], task, train, keep=True)


def _predicted(planner: Planner, candidate: Candidate, train: Rows, test: Rows) -> Ref:
    members = [planner.predicted(member, train, test) for member in candidate.members]
    points = planner.job(Combiner.combine, _rule(planner, candidate, train), members, keep=True)
    return with_intervals(planner, candidate, train, test, points) if planner.task.intervals else points


def _check(candidate: Candidate, task: Task, train: Rows) -> int:
    params, members = candidate.params, counted(len(candidate.members), "member")
    if len(candidate.members) < 2:
        raise SlangError("An ensemble needs at least two members.", "Write, say, `ensemble(knn, nb, nn)`.")
    if not task.kind.among(SCORED):
        raise SlangError("An ensemble needs a target.")
    if sum(value is not None for value in params.values()) > 1:
        raise SlangError("An ensemble takes one of `vote`, `trim`, `weights` and `stack`.")
    if params["vote"] and not task.classes:
        raise SlangError("`vote` is for classes, and this target is a number.", "Use `trim` or `weights`.")
    if (params["vote"] or 0) > len(candidate.members):
        raise SlangError(f"`vote` is {params['vote']}, but the ensemble has {members}.")
    if params["weights"] and (len(params["weights"]) != len(candidate.members) or not any(params["weights"])):
        raise SlangError(f"`weights` needs a number for each of the {members}, and not all 0.")
    if not (stack := params["stack"]):
        return 1
    if not task.kind.among(SUPERVISED):
        raise SlangError(f"`stack` is not for {task.kind.words}.", "Use `trim` or `weights`.", stack.span)
    if not isinstance(stack.learner, Learner) or stack.before or stack.after:
        raise SlangError("`stack` takes one plain model, such as `glm`.", span=stack.span)
    if not task.kind.among(stack.learner.targets):
        raise SlangError(
            f"`{stack.label}` cannot stack predictions of {task.kind.words}.", "Use `glm`.", stack.span
        )
    return len(task.inner_split(train).splits) + 1


@Composite(
    params={
        "...": Component("The members: the study's models by label, or other models.", kind="learner"),
        "vote": Whole("How many members must agree on a class.", None, low=1),
        "trim": Number("The share of members dropped at each end before averaging.", None, low=0, high=0.5),
        "weights": Number("A weight for each member.", None, low=0, many=True),
        "stack": Component(
            "A model that learns from the members' out-of-fold predictions.", None, kind="learner"
        ),
    },
    members="...",
    predicted=_predicted,
    check=_check,
    summary=("forecast",),
    example='data("iris")\nSpecies ~ . | rpart; ensemble(rpart, knn, nb, vote=2)',
)
def ensemble(planner: Planner, candidate: Candidate, train: Rows) -> Ref:
    """Combines several models, by default by averaging their probabilities or predicted numbers.

    With `vote=n` and two classes, it predicts the positive class when at least n members do. With more
    classes, the class with the most votes wins if it is not tied and has at least n votes; otherwise the
    highest mean probability decides.
    """
    members = [planner.fitted(member, train) for member in candidate.members]
    return planner.job(_assemble, members, _rule(planner, candidate, train), keep=train is planner.final)

"""The functions that a plan's tasks call. Each is pure: its arguments decide its result."""

from __future__ import annotations

import inspect
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slang.data.rows import Rows
from slang.data.table import Table
from slang.declare import keywords
from slang.errors import SlangError
from slang.formula.frame import Data, Frame
from slang.learners import Learner, Model, Prediction
from slang.learners.null import Constant
from slang.notes import collecting, note
from slang.plan.pipeline import Adjusted, Fit, Pipeline, Predictor, Preparation
from slang.plan.study import Problem, Use
from slang.plan.task import Failure
from slang.steps import Transform
from slang.steps._missing import Fill, complete_rows, typical


@dataclass(frozen=True, eq=False)
class Prepared:
    """Training rows part of the way to a learner, and what was learned on that way."""

    preparation: Preparation
    data: Data

    def then(self, transform: Transform, saw_y: bool = False) -> Prepared:
        transforms, saw_y = (*self.preparation.transforms, transform), saw_y or self.preparation.saw_y
        data = _with_present_classes(transform.apply_to_training(self.data))
        preparation = Preparation(self.preparation.encoder, transforms, saw_y)
        return Prepared(preparation, replace(data, steps_saw_y=True) if saw_y else data)


def prepare(problem: Problem, train: Rows, keep_declared: bool, weights: str | None) -> Prepared:
    table, unlabelled = problem.inputs(train, train), problem.unlabelled_inputs(train)
    encoder, x = problem.predictors.learn(table, len(train), keep_declared, unlabelled)
    return Prepared(Preparation(encoder), with_target(problem, train, x, weights))


def with_target(problem: Problem, train: Rows, x: Frame, weights: str | None) -> Data:
    index = train.index
    y: Any = problem.actual(train) if problem.response else None
    given = train.table[weights].values[index] if weights else None
    return _with_present_classes(
        Data(
            x,
            y,
            problem.classes,
            given,
            problem.units(train),
            problem.positive,
            index,
            unit=problem.unit(train)[0],
        )
    )


def _with_present_classes(data: Data) -> Data:
    if not data.classes or (present := np.bincount(data.y, minlength=len(data.classes)) > 0).all():
        return data
    position = np.cumsum(present) - 1
    classes = tuple(name for name, there in zip(data.classes, present) if there)
    positive = int(position[data.positive]) if present[data.positive] else len(classes) - 1
    return replace(data, y=position[data.y], classes=classes, positive=positive)


def add_step(prepared: Prepared, step: Use, problem: Problem) -> Prepared:
    rng = problem.rng(step.declaration.name, prepared.data.rows)
    return prepared.then(step.run(prepared.data, rng), step.declaration.uses_target)


def treat_missing(prepared: Prepared, policy: str) -> Prepared:
    return prepared.then(
        complete_rows(prepared.data) if policy == "complete" else Fill(typical(prepared.data.x))
    )


def encode(prepared: Prepared, problem: Problem, train: Rows, test: Rows) -> Frame:
    return prepared.preparation.encoder.encode(problem.inputs(test, train), len(test))


def transform(prepared: Prepared, x: Frame) -> Frame:
    return prepared.preparation.transforms[-1].apply(x)


def fit(
    prepared: Prepared, learner: Learner, variants: tuple[dict[str, Any], ...], problem: Problem
) -> tuple[Pipeline | Failure, ...]:
    fits = fit_variants(prepared.data, learner, variants, problem)
    return tuple(each if isinstance(each, Failure) else Pipeline(prepared.preparation, each) for each in fits)


def fit_variants(
    data: Data, learner: Learner, variants: tuple[dict[str, Any], ...], problem: Problem
) -> list[Fit | Failure]:
    """Fits variants that differ only in what the learner shares. One that cannot work fails alone."""
    seen = tuple(problem.classes.index(name) for name in data.classes)
    shape = len(data.x.variables), seen, len(problem.classes)
    if len(seen) == 1:
        note("Where the training rows have only one class, every model predicts it.")
        return [Fit(Constant(np.ones(1)), *shape)] * len(variants)
    settled = [_settled(data, learner, params) for params in variants]
    sound = [params for params in settled if not isinstance(params, Failure)]
    try:
        models = iter(_models(data, learner, sound, problem.rng(learner.name, data.rows)) if sound else ())
    except SlangError as error:
        if len(variants) == 1:
            return [Failure.of(error)]
        return [each for params in variants for each in fit_variants(data, learner, (params,), problem)]
    return [each if isinstance(each, Failure) else Fit(next(models), *shape) for each in settled]


def _settled(data: Data, learner: Learner, params: dict[str, Any]) -> dict[str, Any] | Failure:
    try:
        with collecting():  # Its notes were made when the study was compiled.
            return dict(learner.settle(data, params)) if learner.settle else params
    except SlangError as error:
        return Failure.of(error)


def _models(
    data: Data, learner: Learner, variants: list[dict[str, Any]], rng: np.random.Generator
) -> list[Model]:
    shared = {name: tuple(params[name] for params in variants) for name in learner.shares}
    with collecting() as notes:
        made = learner.run(data, rng, **keywords(variants[0] | shared))
    for each in notes:
        note(each.message if learner.name in each.message else f"{learner.name}: {each.message}", each.names)
    return list(made) if learner.shares else [made]


def predict(pipelines: tuple[Pipeline | Failure, ...], x: Frame) -> tuple[Prediction | Failure, ...]:
    models = [each.fit.model for each in pipelines if isinstance(each, Pipeline)]
    made = iter(type(models[0]).predict_together(models, x) if models else ())
    return tuple(
        each if isinstance(each, Failure) else _finite(each.fit.widened(next(made))) for each in pipelines
    )


def _finite(prediction: Prediction) -> Prediction | Failure:
    return prediction if np.isfinite(prediction.values).all() else Failure("Its predictions are not finite.")


def predict_rows(predictor: Predictor, problem: Problem, train: Rows, test: Rows) -> Prediction | Failure:
    return _finite(predictor.predict(problem.inputs(test, train)))


def out_of_bag(predictor: Predictor, problem: Problem, train: Rows) -> Prediction:
    if isinstance(predictor, Adjusted):
        return predictor.adjusted(out_of_bag(predictor.inner, problem, train))
    prediction = describe(predictor, "oob", problem, train, None)
    if prediction is None or predictor.core is None:
        raise SlangError("It has no out-of-bag rows.")
    return predictor.core.fit.widened(prediction)


def describe(predictor: Predictor, method: str, problem: Problem, train: Rows, weights: str | None) -> Any:
    """What a method of the fitted model gives; None if it has no such method."""
    pipeline = predictor.core
    if pipeline is None or not hasattr(pipeline.fit.model, method):
        return None
    give = getattr(pipeline.fit.model, method)
    if "data" not in inspect.signature(give).parameters:
        return give()
    data = training_data(pipeline, problem, train, weights)
    made = give(data=data)
    if isinstance(made, Table) and "row" in made and data.rows is not None:
        return made.with_columns({"row": data.rows[made["row"].values.astype(np.intp) - 1] + 1})
    return made


def training_data(pipeline: Pipeline, problem: Problem, train: Rows, weights: str | None) -> Data:
    """The rows that a fitted model saw, made again so that it need not keep them."""
    start = Preparation(pipeline.preparation.encoder)
    x = start.encoder.encode(problem.inputs(train, train), len(train))
    prepared = Prepared(start, with_target(problem, train, x, weights))
    for each in pipeline.preparation.transforms:
        prepared = prepared.then(each, pipeline.preparation.saw_y)
    return prepared.data

"""This module holds the functions that a plan's jobs call. Each is pure: its arguments decide its result."""

from __future__ import annotations

import inspect
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slang.core.declaration import Use, keywords
from slang.core.errors import SlangError
from slang.core.jobs import Failure
from slang.core.notes import collecting, note
from slang.data.rows import Rows
from slang.data.table import Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.abilities import Ability
from slang.models.learner import Learner, Model
from slang.models.missing import Fill, complete_rows, typical
from slang.models.null import Constant
from slang.models.pipeline import Adjusted, Fit, Pipeline, Predictor, Preparation
from slang.models.step import Transform
from slang.tasks.prediction import Prediction
from slang.tasks.task import Task


@dataclass(frozen=True, eq=False)
class Prepared:
    """`Prepared` holds the training rows after some steps, and what those steps learned from them."""

    preparation: Preparation
    data: Data

    def then(self, transform: Transform, saw_y: bool = False) -> Prepared:
        transforms, saw_y = (*self.preparation.transforms, transform), saw_y or self.preparation.saw_y
        data = _with_present_classes(transform.apply_to_training(self.data))
        preparation = Preparation(self.preparation.encoder, transforms, saw_y)
        return Prepared(preparation, replace(data, steps_saw_y=True) if saw_y else data)


def prepare(
    task: Task,
    train: Rows,
    keep_declared: bool,
    weights: str | None,
    named: tuple[str, ...] = (),
    raw: tuple[str, ...] = (),
) -> Prepared:
    """Encode the training rows. Steps name the columns in `named`, and read those in `raw` as written."""
    table, unlabelled = task.inputs(train, train), task.unlabelled_inputs(train)
    encoder, x = task.predictors.with_spare(named).learn(table, len(train), keep_declared, unlabelled)
    if raw:
        encoder = encoder.passing(raw)
        x = encoder.encode(table, len(train))
    return Prepared(Preparation(encoder), with_target(task, train, x, weights))


def with_target(task: Task, train: Rows, x: Frame, weights: str | None) -> Data:
    index = train.index
    y: Any = task.actual(train) if task.response else None
    given = train.table[weights].values[index] if weights else None
    return _with_present_classes(
        Data(
            x,
            y,
            task.classes,
            given,
            task.units(train),
            task.positive,
            index,
            unit=task.unit(train)[0],
        )
    )


def _with_present_classes(data: Data) -> Data:
    if not data.classes or (present := np.bincount(data.y, minlength=len(data.classes)) > 0).all():
        return data
    position = np.cumsum(present) - 1
    classes = tuple(name for name, there in zip(data.classes, present) if there)
    positive = int(position[data.positive]) if present[data.positive] else len(classes) - 1
    return replace(data, y=position[data.y], classes=classes, positive=positive)


def add_step(prepared: Prepared, step: Use, task: Task) -> Prepared:
    rng = task.rng(step.declaration.name, prepared.data.rows)
    return prepared.then(step.run(prepared.data, rng), step.declaration.uses_target)


def treat_missing(prepared: Prepared, policy: str) -> Prepared:
    return prepared.then(
        complete_rows(prepared.data) if policy == "complete" else Fill(typical(prepared.data.x))
    )


def encode(prepared: Prepared, task: Task, train: Rows, test: Rows) -> Frame:
    return prepared.preparation.encoder.encode(task.inputs(test, train), len(test))


def transform(prepared: Prepared, x: Frame) -> Frame:
    return prepared.preparation.transforms[-1].apply(x)


def fit(
    prepared: Prepared, learner: Learner, variants: tuple[dict[str, Any], ...], task: Task
) -> tuple[Pipeline | Failure, ...]:
    fits = fit_variants(prepared.data, learner, variants, task)
    return tuple(each if isinstance(each, Failure) else Pipeline(prepared.preparation, each) for each in fits)


def fit_variants(
    data: Data, learner: Learner, variants: tuple[dict[str, Any], ...], task: Task
) -> list[Fit | Failure]:
    """Fit variants that differ only in the learner's `shares`. One that fails does not fail the others."""
    seen = tuple(task.classes.index(name) for name in data.classes)
    shape = len(data.x.variables), seen, len(task.classes)
    if len(seen) == 1:
        note("Where the training rows have only one class, every model predicts it.")
        return [Fit(Constant(np.ones(1)), *shape)] * len(variants)
    resolved = [_resolved(data, learner, params) for params in variants]
    sound = [params for params in resolved if not isinstance(params, Failure)]
    try:
        models = iter(_models(data, learner, sound, task.rng(learner.name, data.rows)) if sound else ())
    except SlangError as error:
        if len(variants) == 1:
            return [Failure.of(error)]
        return [each for params in variants for each in fit_variants(data, learner, (params,), task)]
    return [each if isinstance(each, Failure) else Fit(next(models), *shape) for each in resolved]


def _resolved(data: Data, learner: Learner, params: dict[str, Any]) -> dict[str, Any] | Failure:
    try:
        with collecting():  # Its notes were made when the study was compiled.
            return dict(learner.resolve_params(data, params)) if learner.resolve_params else params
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


def predict_rows(predictor: Predictor, task: Task, train: Rows, test: Rows) -> Prediction | Failure:
    return _finite(predictor.predict(task.inputs(test, train)))


def out_of_bag(predictor: Predictor, task: Task, train: Rows) -> Prediction:
    if isinstance(predictor, Adjusted):
        return predictor.adjusted(out_of_bag(predictor.inner, task, train))
    prediction = describe(predictor, abilities.oob, task, train, None)
    if prediction is None or predictor.core is None:
        raise SlangError("It has no out-of-bag rows.")
    return predictor.core.fit.widened(prediction)


def describe(
    predictor: Predictor, ability: Ability[Any], task: Task, train: Rows, weights: str | None
) -> Any:
    """Return what an ability of the fitted model gives, or None if it lacks that ability."""
    pipeline = predictor.core
    if pipeline is None or not (give := ability.of(pipeline.fit.model)):
        return None
    if "data" not in inspect.signature(give).parameters:
        return give()
    data = training_data(pipeline, task, train, weights)
    made = give(data=data)
    if isinstance(made, Table) and "row" in made and data.rows is not None:
        return made.with_columns({"row": data.rows[made["row"].values.astype(np.intp) - 1] + 1})
    return made


def training_data(pipeline: Pipeline, task: Task, train: Rows, weights: str | None) -> Data:
    """Rebuild the rows that a model was fitted to, so that the model need not keep them."""
    start = Preparation(pipeline.preparation.encoder)
    x = start.encoder.encode(task.inputs(train, train), len(train))
    prepared = Prepared(start, with_target(task, train, x, weights))
    for each in pipeline.preparation.transforms:
        prepared = prepared.then(each, pipeline.preparation.saw_y)
    return prepared.data

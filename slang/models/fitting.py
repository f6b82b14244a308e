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
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.abilities import Ability
from slang.models.learner import Learner, Model
from slang.models.missing import Fill, complete_rows, typical
from slang.models.null import Constant
from slang.models.pipeline import Adjusted, Fit, Pipeline, Predictor, Preparation, adjust
from slang.models.scales import TargetScale
from slang.models.step import Adjustment, Transform
from slang.tasks.inner import INNER_FOLDS
from slang.tasks.kind import SUPERVISED
from slang.tasks.metrics import Scored
from slang.tasks.prediction import Prediction
from slang.tasks.schemes import SCHEMES, Split
from slang.tasks.scoring import pooled
from slang.tasks.task import Task

ENOUGH_ERRORS = 2_000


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
    prepared: Prepared,
    learner: Learner,
    variants: tuple[dict[str, Any], ...],
    task: Task,
    planned: Model | None = None,
    sharing: int = 1,
) -> tuple[Pipeline | Failure, ...]:
    """Fit a learner, unless other jobs have already made its `planned` model.

    It is one of `sharing` fits that together take the learner's time.
    """
    if sharing > 1:
        note(
            f"The final fit of `{learner.name}` gets its whole `{learner.timed}`. "
            "The fits on folds share that much again."
        )
        variants = tuple(learner.sharing_time(each, sharing) for each in variants)
    fits = fit_variants(prepared.data, learner, variants, task, planned)
    scales = _scales(prepared, fits, learner, variants, task)
    return tuple(
        each if isinstance(each, Failure) else Pipeline(prepared.preparation, each, scale)
        for each, scale in zip(fits, scales)
    )


def _scales(
    prepared: Prepared,
    fits: list[Fit | Failure],
    learner: Learner,
    variants: tuple[dict[str, Any], ...],
    task: Task,
) -> list[TargetScale | None]:
    """Return each fit's way back to the target's units.

    A flexible model's errors on its own training rows are too small, so they come from inner folds.
    """
    found = [each for each in prepared.preparation.transforms if isinstance(each, TargetScale)]
    scale = found[0] if found else None
    if len(found) > 1:
        raise SlangError("A model takes one `target` step.")
    if not scale or not scale.corrects or not task.kind.among(SUPERVISED):
        return [scale] * len(fits)
    data = prepared.data
    weights = np.ones(len(data)) if data.weights is None else data.weights
    folds = data.folds(INNER_FOLDS, task.rng("target", data.rows))
    errors = np.full((len(fits), len(data)), np.nan)

    def record(made: list[Fit | Failure], rows: Array) -> None:
        for own, each in zip(errors, made):
            if isinstance(each, Fit):
                own[rows] = data.y[rows] - each.predict(data.x.take(rows)).values

    if abilities.intervals in learner.model.abilities or not folds.any():
        record(fits, np.arange(len(data)))
    else:
        variants = tuple(learner.sharing_time(each, INNER_FOLDS) for each in variants)
        for fold in np.unique(folds)[::-1][: -(-INNER_FOLDS * ENOUGH_ERRORS // len(data))]:
            with collecting():
                made = fit_variants(data.take(np.flatnonzero(folds != fold)), learner, variants, task)
                record(made, np.flatnonzero(folds == fold))
    known = np.isfinite(errors) & (weights > 0)
    return [scale.with_errors(own[at], weights[at]) if at.any() else scale for own, at in zip(errors, known)]


def fit_variants(
    data: Data,
    learner: Learner,
    variants: tuple[dict[str, Any], ...],
    task: Task,
    planned: Model | None = None,
) -> list[Fit | Failure]:
    """Fit variants that differ only in the learner's `shares`. One that fails does not fail the others."""
    seen = tuple(task.classes.index(name) for name in data.classes)
    shape = len(data.x.variables), seen, len(task.classes)
    if len(seen) == 1:
        note("Where the training rows have only one class, every model predicts it.")
        return [Fit(Constant(np.ones(1)), *shape)] * len(variants)
    if planned:
        return [Fit(planned, *shape)]
    if isinstance(clusters := variants[0].get("cluster"), tuple) and data.rows is not None:
        data = replace(data, named={name: task.table[name].take(data.rows) for name in clusters})
    data = _carrying(data, task, learner.carried(variants[0]))
    resolved = [_resolved(data, learner, params) for params in variants]
    sound = [params for params in resolved if not isinstance(params, Failure)]
    try:
        models = iter(_models(data, learner, sound, task.rng(learner.name, data.rows)) if sound else ())
    except SlangError as error:
        if len(variants) == 1:
            return [Failure.of(error)]
        return [each for params in variants for each in fit_variants(data, learner, (params,), task)]
    return [each if isinstance(each, Failure) else Fit(next(models), *shape) for each in resolved]


def _carrying(data: Data, task: Task, names: tuple[str, ...]) -> Data:
    if not names or data.rows is None:
        return data
    return replace(data, x=data.x.carrying(task.table.take(data.rows), names))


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
        each if isinstance(each, Failure) else _finite(each.restored(each.fit.widened(next(made))))
        for each in pipelines
    )


def _finite(prediction: Prediction) -> Prediction | Failure:
    return prediction if np.isfinite(prediction.values).all() else Failure("Its predictions are not finite.")


def predict_rows(predictor: Predictor, task: Task, train: Rows, test: Rows) -> Prediction | Failure:
    return _finite(predictor.predict(task.inputs(test, train)))


def inner_splits(task: Task, train: Rows) -> tuple[Split, ...]:
    """Split training rows so that most are held out once. Groups stay whole, and time runs on."""
    with collecting():  # The user named no scheme, so a note on how it was adapted would puzzle.
        return task.inner_split(train, SCHEMES["cv"].use(k=INNER_FOLDS) if task.time else None).splits


def held_out(predictions: list[Prediction], splits: tuple[Split, ...], task: Task) -> Scored:
    parts = [task.truth(split.train, split.test).beside(each) for split, each in zip(splits, predictions)]
    return pooled(parts).without_weightless()


def learn_adjustment(
    predictions: list[Prediction], earlier: list[Adjustment], splits: tuple[Split, ...], step: Use, task: Task
) -> Adjustment:
    adjusted = [adjust(each, earlier, task.positive) for each in predictions]
    return step.run(held_out(adjusted, splits, task))


def with_adjustments(inner: Predictor, adjustments: list[Adjustment], positive: int) -> Adjusted:
    return Adjusted(inner, tuple(adjustments), positive)


def out_of_bag(predictor: Predictor, task: Task, train: Rows) -> Prediction:
    if isinstance(predictor, Adjusted):
        return predictor.adjusted(out_of_bag(predictor.inner, task, train))
    prediction = describe(predictor, abilities.oob, task, train, None)
    if prediction is None or predictor.core is None:
        raise SlangError("It has no out-of-bag rows.")
    return predictor.core.restored(predictor.core.fit.widened(prediction))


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
    return _carrying(prepared.data, task, pipeline.fit.model.carried)

"""This module keeps what a model's contributions are measured against, and picks the way to compute them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from types import ModuleType

import numpy as np

from slang.core.notes import collecting
from slang.core.tags import stored
from slang.data.doubts import is_free_text
from slang.data.rows import Rows
from slang.data.table import Array, Column, Table
from slang.formula.frame import Frame
from slang.models import fitting
from slang.models.contributions.parts import Parts
from slang.models.contributions.sampling import background, estimated
from slang.models.pipeline import Adjusted, Pipeline, Predictor
from slang.models.scales import TargetScale
from slang.syntax.deparse import title
from slang.syntax.tree import names_in
from slang.tasks.prediction import Prediction
from slang.tasks.task import Task


@stored("contributions")
@dataclass(frozen=True, eq=False)
class Reference:
    """A `Reference` holds what contributions need of the training rows.

    `summaries` has, for each pipeline of the model, its means or its leaves' sizes, or None if its
    contributions are estimated from the `background` rows.
    """

    background: Table
    summaries: tuple[tuple[Array, ...] | None, ...]
    positive: int

    def parts(self, predictor: Predictor, rows: Table) -> Parts:
        if isinstance(predictor, Adjusted):
            return self._adjusted(predictor, rows)
        return self._parts(predictor, rows, iter(self.summaries))

    def _adjusted(self, predictor: Adjusted, rows: Table) -> Parts:
        inner = self.parts(predictor.inner, rows)
        before = predictor.inner.predict(rows)
        if np.array_equal(before.values, predictor.adjusted(before).values):
            return inner
        return inner.unlinked().through(lambda outputs: _outputs(predictor.adjusted(_prediction(outputs))))

    def _parts(
        self, predictor: Predictor, rows: Table, summaries: Iterator[tuple[Array, ...] | None]
    ) -> Parts:
        if members := predictor.averaged:
            parts = Parts.beside([self._parts(each, rows, summaries).unlinked() for each, _ in members])
            shares = np.array([share for _, share in members])
            return parts.through(
                lambda each: shares @ each.reshape(len(each), len(shares), len(parts.base) // len(shares)),
                linear=True,
            )
        summary = next(summaries)
        if summary is not None and isinstance(predictor, Pipeline):
            return _exact(predictor, rows, summary)
        return estimated(lambda table: _outputs(predictor.predict(table)), rows, self.background)


def _outputs(prediction: Prediction) -> Array:
    return np.column_stack([prediction.values])


def _prediction(outputs: Array) -> Prediction:
    return Prediction(outputs[:, 0] if outputs.shape[1] == 1 else outputs)


def _exact_method(pipeline: Pipeline) -> ModuleType | None:
    from slang.models.contributions import linear, trees

    model = pipeline.fit.model
    return linear if isinstance(model, linear.Linear) else trees if isinstance(model, trees.Trees) else None


def _columns(pipeline: Pipeline, x: Frame) -> list[str] | None:
    """Return the column behind each variable, or None if a step or a term has mixed several."""
    encoder = pipeline.preparation.encoder
    sources, at = {}, 0
    for node in encoder.predictors.expressions:
        read = {name for name in names_in(node) if name in encoder.predictors.types}
        # A basis has several variables, which are numbered after it.
        for variable in encoder.layout.variables[at:]:
            if variable.name != title(node) and variable.name.rstrip("0123456789") != title(node):
                break
            sources[variable.name], at = next(iter(read)) if len(read) == 1 else None, at + 1
    found = [sources.get(variable.source or variable.name) for variable in x.variables]
    return [name for name in found if name] if found and all(found) else None


def _exact(pipeline: Pipeline, rows: Table, summary: tuple[Array, ...]) -> Parts:
    x, method = pipeline.preparation.apply(rows), _exact_method(pipeline)
    columns = _columns(pipeline, x)
    assert method and columns
    names = tuple(dict.fromkeys(columns))
    parts = method.parts(pipeline.fit.model, x, summary, np.array(list(map(names.index, columns))), names)
    if len(pipeline.fit.seen) < pipeline.fit.classes:
        places = np.eye(pipeline.fit.classes)[list(pipeline.fit.seen)]
        return parts.unlinked().through(lambda outputs: outputs @ places, linear=True)
    return _rescaled(parts.unlinked(), pipeline.scale) if pipeline.scale else parts


def _rescaled(parts: Parts, scale: TargetScale) -> Parts:
    """A log is kept as a link, with its correction in the base. Others go back to the target's units."""
    if scale.power or scale.shift:
        return parts.through(lambda outputs: scale.mean(outputs[:, 0])[:, None])
    return replace(parts, base=parts.base + sum(scale.errors), link="log", response=np.exp)


def _leaves(predictor: Predictor) -> list[Predictor]:
    return [leaf for member, _ in predictor.averaged for leaf in _leaves(member)] or [predictor]


def reference(predictor: Predictor, task: Task, train: Rows, weights: str | None) -> Reference:
    def summary(leaf: Predictor) -> tuple[Array, ...] | None:
        if not isinstance(leaf, Pipeline) or not (method := _exact_method(leaf)):
            return None
        data = fitting.training_data(leaf, task, train, weights)
        return (
            method.summary(leaf.fit.model, data) if _columns(leaf, data.x) and data.x.offset is None else None
        )

    while isinstance(predictor, Adjusted):
        predictor = predictor.inner
    with collecting():
        inputs = task.inputs(train, train).select(task.predictors.types.columns)
        # A sample of free text would be the words of real rows, so an absent text is an empty one.
        texts = [name for name, column in inputs.columns.items() if column.levels and is_free_text(column)]
        inputs = inputs.with_columns(dict.fromkeys(texts, Column(np.full(len(train), np.nan), "factor")))
        others = background(inputs, task.rng("contributions"))
        return Reference(others, tuple(map(summary, _leaves(predictor))), task.positive)

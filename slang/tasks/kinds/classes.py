"""This module defines classification, the kind of task whose target holds classes."""

from __future__ import annotations

from dataclasses import replace

from slang.core.errors import SlangError
from slang.data.table import Column
from slang.formula.encoder import Response
from slang.syntax.deparse import title
from slang.tasks.kind import Target, TaskKind
from slang.tasks.metrics import Scored
from slang.tasks.prediction import prediction_columns
from slang.tasks.task import Task, scheme_by_size


def holds_classes(target: Target) -> bool:
    """Tell whether the target is text, logical, or numbers that are all 0 or 1."""
    if target.node is None or target.is_call("as.numeric"):
        return False
    column = target.compiled[1]
    known = column.values[~column.missing]
    zero_one = known.min() == 0 and known.max() == 1 and bool(((known == 0) | (known == 1)).all())
    return zero_one or column.kind not in ("number", "date")


def _compared(scored: Scored) -> dict[str, Column]:
    actual = Column.coded(scored.actual, scored.classes)
    return {"actual": actual} | prediction_columns(scored.prediction, scored.classes)


@TaskKind(
    title="Classification",
    words="classes",
    recognises=holds_classes,
    order=1,
    conversion="`factor({})` to classify",
    task=Task,
    scheme=scheme_by_size,
    metrics=("accuracy", "kappa", "auc"),
    compared=_compared,
    summary=("confusion",),
    chart="roc",
    estimator="classifier",
)
def classes(target: Target) -> Response:
    """Classification predicts a probability for each class."""
    response, column = target.compiled
    name, found = title(response.expression), column.as_factor().without_unused_levels().levels
    if len(found) == 1:
        raise SlangError(
            f"The target `{name}` has only one class, `{found[0]}`, so there is nothing to learn."
        )
    if len(found) == (~column.missing).sum() > 2:
        raise SlangError(f"The target `{name}` never repeats, so every row would be a class of its own.")
    return replace(response, classes=found)

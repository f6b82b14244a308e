"""This module defines regression, the kind of task whose target holds numbers."""

from __future__ import annotations

from slang.core.notes import note
from slang.data.table import Array, Column
from slang.formula.encoder import Response
from slang.syntax import tree
from slang.syntax.deparse import title
from slang.tasks.kind import Target, TaskKind
from slang.tasks.metrics import Scored
from slang.tasks.prediction import prediction_columns
from slang.tasks.task import Task, scheme_by_size


def _compared(scored: Scored) -> dict[str, Column | Array]:
    error = scored.actual - scored.predicted
    return {"actual": scored.actual, **prediction_columns(scored.prediction, ()), "error": error}


@TaskKind(
    title="Regression",
    words="numbers",
    recognises=lambda target: target.node is not None,
    order=2,
    conversion="`as.numeric({})` to regress",
    task=Task,
    scheme=scheme_by_size,
    metrics=("rmse", "mae", "r2"),
    compared=_compared,
    chart="predictions",
    estimator="regressor",
)
def numbers(target: Target) -> Response:
    """Regression predicts a number. It applies to any target that no other kind of task recognises."""
    response = target.compiled[0]
    if not (isinstance(target.node, tree.Name) or target.is_call("as.numeric")):
        note(f"Scores and predictions are on the scale of `{title(response.expression)}`.")
    return response
